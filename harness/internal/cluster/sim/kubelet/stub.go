package kubelet

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/gate"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// stubProcess is a stub, served from within this process.
type stubProcess struct {
	stub      scenario.Stub
	container *corev1.Container
	report    stub.Report
	thawed    *gate.Gate
	servers   []*http.Server
	listeners []net.Listener
	exited    chan int
}

func (i *instance) startStub(spec scenario.Stub, life stub.Life) (process, error) {
	s := &stubProcess{stub: spec, container: i.spec, report: stub.Reporter(i.pod.events, i.pod.object, i.spec), thawed: &i.thawed, exited: make(chan int, 1)}
	if life.Ends {
		time.AfterFunc(life.After, func() { s.exit(life.Exit) })
	}
	if !i.pod.Network.IsIsolated() {
		return s, nil
	}
	for _, port := range stub.Ports(spec, i.spec) {
		if i.pod.programUses(port) {
			continue
		}
		listener, err := i.pod.attachment.Listen(port)
		if errors.Is(err, syscall.EADDRINUSE) {
			continue // another container of the pod answers there
		}
		if err != nil {
			s.close()
			return nil, err
		}
		server := stub.Server(s.handler(i.pod, port), port, s.report)
		s.servers, s.listeners = append(s.servers, server), append(s.listeners, listener)
		go server.Serve(listener) //nolint:errcheck // it ends with the stub
	}
	return s, nil
}

// programUses reports whether a program of the pod declares a port, or is probed on it.
func (p *pod) programUses(port int) bool {
	return p.real && slices.ContainsFunc(slices.Concat(p.object.Spec.InitContainers, p.object.Spec.Containers), func(c corev1.Container) bool {
		return p.image(c.Image).HasProgram() && slices.Contains(stub.Ports(scenario.Stub{}, &c), port)
	})
}

// handler is built on first use: most stubs are never asked anything.
func (s *stubProcess) handler(p *pod, port int) http.Handler {
	build := sync.OnceValues(func() (http.Handler, error) {
		self := p.latest.Load()
		return stub.Handler(s.stub, port, self, func() []*corev1.Pod {
			pods, _ := p.podList.Pods(self.Namespace).List(labels.Everything()) // a cache cannot fail
			return pods
		}, s.report)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.thawed.Pass(r.Context()) != nil {
			panic(http.ErrAbortHandler)
		}
		handler, err := build()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func (s *stubProcess) Terminate() {
	if !s.thawed.IsShut() {
		s.exit(0)
		return
	}
	go func() {
		_ = s.thawed.Pass(context.Background()) // cannot fail
		s.exit(0)
	}()
}

func (s *stubProcess) Kill() { s.exit(128 + int(syscall.SIGKILL)) }

func (s *stubProcess) exit(code int) {
	select {
	case s.exited <- code:
	default:
	}
}

// Freeze has nothing to add to the instance's gate.
func (*stubProcess) Freeze(bool) {}

func (s *stubProcess) Wait() (int, string) {
	defer s.close()
	return <-s.exited, ""
}

func (s *stubProcess) close() {
	for i, server := range s.servers {
		_, _ = server.Close(), s.listeners[i].Close()
	}
}

func (s *stubProcess) Exec(ctx context.Context, argv []string, streams container.Streams) (int, error) {
	if err := s.thawed.Pass(ctx); err != nil {
		return 0, err
	}
	if streams.In != nil {
		go io.Copy(io.Discard, streams.In) //nolint:errcheck // unread input would block the connection
	}
	output, code, listed := stub.Exec(s.stub, argv)
	if !listed {
		s.report.Command(s.container, argv)
	}
	if streams.Out == nil || output == "" {
		return code, nil
	}
	_, err := io.WriteString(streams.Out, output)
	return code, err
}
