package kind

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// How clients of TLS and of plain HTTP/2 begin.
const (
	tlsHandshake = 0x16
	http2Preface = "PRI"
)

// stubs answers for stub containers, which hand it their commands and connections.
type stubs struct {
	kindCluster *kindCluster
	// pods is a cache, so that stubs go on while the API server is down.
	pods   corelisters.PodLister
	events record.EventRecorder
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
	broadcaster := record.NewBroadcaster(record.WithContext(life))
	broadcaster.StartRecordingToSink(&typed.EventSinkImpl{Interface: s.kube.CoreV1().Events("")})
	server := stubs{s, corelisters.NewPodLister(informer.GetIndexer()), broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: kube.Manager})}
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
	case call.Main:
		life := stub.LifeOf(entry, pod, container, call.Argv)
		reply = wire.StubReply{Stay: !life.Ends || life.After > 0, For: life.After, Ports: stub.Ports(entry, container), Output: life.Output, Exit: life.Exit}
	default:
		var listed bool
		if reply.Output, reply.Exit, listed = stub.Exec(entry, call.Argv); !listed {
			stub.Reporter(s.events, pod, container).Command(container, call.Argv)
		}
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

func (s stubs) serveClient(call wire.StubCall, conn net.Conn) {
	server := stub.Server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serveRequest(call, w, r) }), call.Port, s.reporter(call))
	serveConn(server, conn, s.kindCluster.ca)
}

// serveConn speaks HTTP, with or without TLS, and the plain HTTP/2 of gRPC's health check.
func serveConn(server *http.Server, conn net.Conn, identity tls.Certificate) {
	// A client that waits to be greeted sends nothing to peek at.
	peeked := peekedConn{conn, bufio.NewReader(conn)}
	_ = conn.SetReadDeadline(time.Now().Add(stub.Greeting))
	first, _ := peeked.reader.Peek(len(http2Preface))
	_ = conn.SetReadDeadline(time.Time{})
	if conn = peeked; len(first) > 0 && first[0] == tlsHandshake {
		conn = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{identity}})
	}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	// A server that looks for HTTP/2 does not tell that a client of another protocol has spoken.
	server.Protocols.SetUnencryptedHTTP2(string(first) == http2Preface)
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
		}, s.reporter(call))
	}
	if err != nil {
		http.Error(w, "stub: "+err.Error(), http.StatusInternalServerError)
		return
	}
	handler.ServeHTTP(w, r)
}

func (s stubs) reporter(call wire.StubCall) stub.Report {
	return func(what string) {
		if pod, container, _, err := s.find(context.Background(), call); err == nil {
			stub.Reporter(s.events, pod, container)(what)
		}
	}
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
