package existing

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

const loopback = "127.0.0.1"

// lease is one run's use of the cluster.
type lease struct {
	*ledger

	guard   *guard
	backend *backend
	config  *rest.Config
	server  *http.Server
	journal *journal
}

var _ cluster.Shared = (*lease)(nil)

// newLease starts the guard. With a token and a CA of its own, it also gives
// the run a plain kubeconfig whatever the user's credentials are, and the
// cluster needs no new administrator for that.
func (b *backend) newLease() (*lease, error) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	l := &lease{backend: b, ledger: newLedger(b.client, entries{})}
	token := rand.Text()
	if l.guard, err = newGuard(b.config, token, l.ledger); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	l.config = &rest.Config{
		Host: "https://" + listener.Addr().String(), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certPEM},
		WrapTransport: func(next http.RoundTripper) http.RoundTripper { return refusalsAsErrors{next} },
	}
	l.server = &http.Server{
		Handler: l.guard, TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}},
		ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	l.journal = startJournal(l.ledger, b.log)
	go func() { _ = l.server.ServeTLS(listener, "", "") }()
	return l, nil
}

func (l *lease) Config() *rest.Config { return rest.CopyConfig(l.config) }

func (l *lease) Listen(_ context.Context, from cluster.Origin) (net.Listener, error) {
	if from != cluster.FromProcess {
		return nil, &cluster.UnsupportedError{Reason: "the pods of an existing cluster cannot reach Seatrial's API proxy; install the operator with run"}
	}
	return net.Listen("tcp", loopback+":0")
}

func (l *lease) Start(_ context.Context, command child.Command) (child.Process, error) {
	return child.Start(command)
}

// Broken never yields: a cluster that is away may come back, and requests are retried.
func (l *lease) Broken() <-chan error { return nil }

func (l *lease) Release(ctx context.Context) error {
	if err := l.server.Close(); !l.close() || err != nil {
		return err
	}
	return l.backend.removal(l.journal, nil).run(ctx)
}

func (l *lease) Hindrance() string { return l.guard.hindrance() }

// Keep writes the user's own context, since the guard ends with the harness.
func (l *lease) Keep(ctx context.Context) (string, error) {
	l.close()
	if err := l.server.Close(); err != nil {
		return "", err
	}
	if err := l.journal.end(ctx, kept); err != nil {
		l.backend.log.Warn("seatrial clean may not know what is kept", "cause", err)
	}
	kubeconfig := l.backend.kubeconfig.DeepCopy()
	if err := clientcmdapi.MinifyConfig(kubeconfig); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "seatrial-kept-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(*kubeconfig, path)
}
