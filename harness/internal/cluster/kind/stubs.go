package kind

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// stubs answers for stub containers, which hand it their commands and connections.
type stubs struct {
	kindCluster *kindCluster
	// pods is a cache, so that stubs go on while the API server is down.
	pods corelisters.PodLister
}

func (s *kindCluster) serveStubs(ctx context.Context) error {
	l, err := s.controlPlane.relay.Listen(ctx, fmt.Sprint(":", wire.StubPort))
	if err != nil {
		return err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = append(s.stop, func() error {
		end()
		return l.Close()
	})
	informer := coreinformers.NewPodInformer(s.kube, "", 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	if err := informer.SetWatchErrorHandler(func(*cache.Reflector, error) {}); err != nil {
		return err
	}
	go informer.RunWithContext(life)
	server := stubs{kindCluster: s, pods: corelisters.NewPodLister(informer.GetIndexer())}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go server.answer(life, conn)
		}
	}()
	return nil
}

func (s stubs) answer(ctx context.Context, conn net.Conn) {
	call, err := wire.Receive[wire.StubCall](conn)
	if err == nil && call.Port != 0 {
		s.serveClient(call, conn)
		return
	}
	defer func() { _ = conn.Close() }()
	if err != nil {
		return
	}
	var reply wire.StubReply
	switch pod, container, entry, err := s.find(ctx, call); {
	case err != nil:
		reply.Output, reply.Exit = "stub: "+err.Error()+"\n", 1
	case call.Main && !stub.Finishes(pod, container):
		reply.Stay, reply.Ports = true, stub.Ports(entry, container)
	default:
		reply.Output, reply.Exit = stub.Exec(entry, call.Argv)
	}
	_ = wire.Send(conn, reply)
}

func (s stubs) find(ctx context.Context, call wire.StubCall) (*corev1.Pod, *corev1.Container, scenario.Stub, error) {
	pod, err := s.pods.Pods(call.Namespace).Get(call.Pod)
	if err != nil || call.Main {
		// A container that starts may be newer than the cache.
		if current, failure := s.kindCluster.kube.CoreV1().Pods(call.Namespace).Get(ctx, call.Pod, metav1.GetOptions{}); failure == nil {
			pod, err = current, nil
		}
	}
	if err != nil {
		return nil, nil, scenario.Stub{}, err
	}
	for _, container := range containersOf(pod) {
		if entry, _ := entryFor(*s.kindCluster.images.Load(), container.Image); container.Name == call.Container && entry.Stub != nil {
			return pod, &container, *entry.Stub, nil
		}
	}
	return nil, nil, scenario.Stub{}, fmt.Errorf("container %s of pod %s is not a stub", call.Container, call.Pod)
}

// serveClient speaks HTTP, with or without TLS, and gRPC's health check.
func (s stubs) serveClient(call wire.StubCall, conn net.Conn) {
	peeked := peekedConn{conn, bufio.NewReader(conn)}
	conn = peeked
	if first, err := peeked.reader.Peek(1); err == nil && first[0] == tlsHandshake {
		conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{s.kindCluster.ca}})
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serveRequest(call, w, r) }),
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	_ = server.Serve(&oneConn{conn: conn})
}

func (s stubs) serveRequest(call wire.StubCall, w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/grpc.health.v1.Health/Check" {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		_, _ = w.Write([]byte{0, 0, 0, 0, 2, 0x08, 0x01}) // one frame: status SERVING
		return
	}
	pod, _, entry, err := s.find(r.Context(), call)
	var handler http.Handler
	if err == nil {
		handler, err = stub.Handler(entry, call.Port, pod, func() []*corev1.Pod {
			pods, _ := s.pods.Pods(call.Namespace).List(labels.Everything())
			return slices.SortedFunc(slices.Values(pods), func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
		})
	}
	if err != nil {
		http.Error(w, "stub: "+err.Error(), http.StatusInternalServerError)
		return
	}
	handler.ServeHTTP(w, r)
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// oneConn is a listener that yields one connection, which outlives it.
type oneConn struct {
	conn  net.Conn
	taken bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
