package stub

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// Report takes what a stub could not do, such as "has no answer to GET / on port 80".
type Report func(what string)

// Reporter reports by an Event on the pod, which so reaches the history and kubectl.
func Reporter(events record.EventRecorder, pod *corev1.Pod, container *corev1.Container) Report {
	return func(what string) {
		events.Eventf(pod, corev1.EventTypeNormal, kube.StubCannotAnswer, "the stub for %s %s", container.Image, what)
	}
}

// Command reports a command that the stub has no entry for, unless the kubelet runs it.
func (report Report) Command(container *corev1.Container, argv []string) {
	var own []*corev1.ExecAction
	for _, probe := range probes(container) {
		own = append(own, probe.Exec)
	}
	if hooks := container.Lifecycle; hooks != nil {
		own = append(own, cmp.Or(hooks.PostStart, &corev1.LifecycleHandler{}).Exec, cmp.Or(hooks.PreStop, &corev1.LifecycleHandler{}).Exec)
	}
	if len(argv) > 0 && !slices.ContainsFunc(own, func(action *corev1.ExecAction) bool { return action != nil && slices.Equal(action.Command, argv) }) {
		report("has no answer to the command " + argv[0]) // its arguments may hold a password
	}
}

func (report Report) foreign(port int) {
	report(fmt.Sprintf("%s of port %d", kube.StubCannotSpeak, port))
}

// Greeting is how long a client may stay without a request before it is taken to
// speak another protocol. A TCP probe has gone by then.
const Greeting = time.Second

// client is one connection to a stub.
type client struct {
	// spoke is set once it has sent anything, and known once it was served, reported or gone.
	spoke, known atomic.Bool
}

type clientKey struct{}

// Server serves HTTP, and reports each client that speaks anything else.
func Server(handler http.Handler, port int, report Report) *http.Server {
	var clients sync.Map // net.Conn to *client
	foreign := func(c *client) {
		if !c.known.Swap(true) {
			report.foreign(port)
		}
	}
	return &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			c := &client{}
			clients.Store(conn, c)
			time.AfterFunc(Greeting, func() { foreign(c) })
			return context.WithValue(ctx, clientKey{}, c)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c := r.Context().Value(clientKey{}).(*client)
			if r.Method == "PRI" { // how a client of plain HTTP/2 begins
				foreign(c)
				return
			}
			c.known.Store(true)
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(conn net.Conn, state http.ConnState) {
			entry, _ := clients.Load(conn)
			switch c, open := entry.(*client); {
			case open && state == http.StateActive:
				c.spoke.Store(true)
			case open && state == http.StateClosed:
				if clients.Delete(conn); c.spoke.Load() {
					foreign(c)
				}
				c.known.Store(true)
			}
		},
	}
}
