package fault

import (
	"cmp"
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	patience = time.Minute
	tick     = 10 * time.Millisecond
)

// rig is a set of faults with a proxy, and the operator "op" behind it.
type rig struct {
	*Set
	*testing.T
	op *fakeOperator
	// client makes requests as that operator.
	client kubernetes.Interface

	mu      sync.Mutex
	records []history.Record
}

func newRig(t *testing.T, upstream *rest.Config, env Env) *rig {
	r := &rig{T: t}
	p, err := proxy.New(proxy.Options{Upstream: upstream, History: r})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ca, err := p.Serve("op", l)
	require.NoError(t, err)

	r.op = &fakeOperator{config: &rest.Config{
		Host: "https://" + l.Addr().String(), BearerToken: upstream.BearerToken, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca},
	}}
	t.Cleanup(r.op.stop)
	r.client = r.op.connect()
	env.Proxy, env.History, env.Operators = p, r, r.op
	env.Timeout = cmp.Or(env.Timeout, patience)
	r.Set = NewSet(env)
	t.Cleanup(func() { require.NoError(t, r.HealAll(context.Background())) })
	return r
}

// mockRig has an API server that does whatever it is asked, except to objects
// named "missing". A non-nil served sees each request.
func mockRig(t *testing.T, env Env, served func(*http.Request)) *rig {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if served != nil {
			served(r)
		}
		if path.Base(r.URL.Path) == "missing" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return newRig(t, &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}, env)
}

func (r *rig) Record(record history.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records = append(r.records, record)
}

func (r *rig) phases() []history.FaultPhase {
	r.mu.Lock()
	defer r.mu.Unlock()
	var phases []history.FaultPhase
	for _, record := range r.records {
		if record.Fault != nil {
			phases = append(phases, record.Fault.Phase)
		}
	}
	return phases
}

// start starts a fault named "f".
func (r *rig) start(spec scenario.Fault) {
	r.Helper()
	spec.Name = "f"
	require.NoError(r, r.Start(r.Context(), spec, scenario.Pos{}))
}

// heal heals the latest fault, and requires that it had fired or not.
func (r *rig) heal(fired bool) reports.Fault {
	r.Helper()
	require.NoError(r, r.Heal(r.Context(), "f"))
	result := r.latest()
	r.Log(result.Proof)
	require.Equal(r, fired, result.Fired, "fired")
	require.Equal(r, fired, result.Healed, "healed")
	require.NotEmpty(r, result.Proof)
	return result
}

func (r *rig) latest() reports.Fault {
	results := r.Results()
	return results[len(results)-1]
}

func (r *rig) eventually(holds func() bool, what string) {
	r.Helper()
	require.Eventually(r, holds, patience, tick, what)
}

// fakeOperator is a function that stands for a process.
type fakeOperator struct {
	config *rest.Config

	mu     sync.Mutex
	main   func(context.Context, kubernetes.Interface)
	kill   func()
	frozen atomic.Bool
}

// connect returns a client with connections of its own.
func (o *fakeOperator) connect() kubernetes.Interface {
	config := rest.CopyConfig(o.config)
	config.Dial = (&net.Dialer{}).DialContext
	return kubernetes.NewForConfigOrDie(config)
}

// run starts main, and again after each kill.
func (o *fakeOperator) run(main func(context.Context, kubernetes.Interface)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { main(ctx, o.connect()) })
	o.main, o.kill = main, func() {
		cancel()
		running.Wait()
	}
}

func (o *fakeOperator) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.kill != nil {
		o.kill()
	}
}

func (o *fakeOperator) Operator(string) (install.Operator, error) { return o, nil }
func (o *fakeOperator) Name() string                              { return "op" }
func (o *fakeOperator) AwaitRunning(context.Context) error        { return nil }

func (o *fakeOperator) Kill(context.Context) ([]history.Ref, error) {
	o.stop()
	o.run(o.main)
	return nil, nil
}

func (o *fakeOperator) Freeze(context.Context) (cluster.Undo, error) {
	o.frozen.Store(true)
	return func(ctx context.Context) error {
		o.frozen.Store(false)
		return ctx.Err()
	}, nil
}
