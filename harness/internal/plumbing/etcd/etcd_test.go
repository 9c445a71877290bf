package etcd_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/plumbing/etcd"
)

func TestAStoreIsReachedOverTLSByItsOwnDialer(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts etcd")
	}
	programs, err := binaries.Source{Offline: true}.Get(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("cert", certificate, 0o600))
	require.NoError(t, os.WriteFile("key", key, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	store := etcd.Store{TLS: &tls.Config{RootCAs: roots}, Dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", "etcd:1")
	}}

	_, err = store.Read(t.Context(), "/")
	require.ErrorIs(t, err, syscall.ENOENT, "a store that is not there fails at once")

	server := exec.CommandContext(t.Context(), programs.Paths["etcd"], "--unsafe-no-fsync", "--cert-file=cert", "--key-file=key",
		"--listen-client-urls=unixs://etcd:1", "--advertise-client-urls=unixs://etcd:1",
		"--listen-peer-urls=unix://etcd:2", "--initial-advertise-peer-urls=unix://etcd:2", "--initial-cluster=default=unix://etcd:2")
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		_, err := store.Read(t.Context(), "/")
		assert.NoError(collect, err)
	}, time.Minute, 50*time.Millisecond)

	operations := []clientv3.Op{clientv3.OpPut("/other", "x")}
	for i := range 300 {
		operations = append(operations, clientv3.OpPut(fmt.Sprint("/registry/", i), "\x00\xff"))
	}
	require.NoError(t, store.Apply(t.Context(), append(operations, clientv3.OpDelete("/registry/0"))))
	values, err := store.Read(t.Context(), "/registry/")
	require.NoError(t, err)
	assert.Len(t, values, 299)
	assert.Equal(t, []byte("\x00\xff"), values["/registry/299"])
}
