package install

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const patience = 2 * time.Minute

// rig is a set on a cluster of its own, behind the proxy.
type rig struct {
	*Set
	t       *testing.T
	ctx     context.Context
	program string

	recordsMu sync.Mutex
	records   []history.Record
}

func newRig(t *testing.T) *rig {
	program, err := os.Executable()
	require.NoError(t, err)
	c := simtest.Start(t, cluster.Image{Pattern: "example.com/widgets:*", Binary: program, Env: map[string]string{asOperator: "1"}})
	client, err := kube.New(c.Config(), "run")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, program: program}
	front, err := proxy.New(proxy.Options{Upstream: client.Config, CA: new(c.(cluster.Authority).CA()), History: r})
	require.NoError(t, err)
	r.Set = NewSet(Env{
		Kube: client, Cluster: c, History: r, Dir: t.TempDir(), Vars: scenario.Vars{"namespace": "run", "version": "1"},
		Route: func(ctx context.Context, operator string, from cluster.Origin) (*Route, error) {
			listener, err := c.Listen(ctx, from)
			require.NoError(t, err)
			ca, err := front.Serve(operator, listener)
			return &Route{Addr: listener.Addr().String(), CA: ca}, err
		},
	})
	t.Cleanup(func() {
		assert.NoError(t, r.Close(context.Background()))
		assert.NoError(t, front.Close())
		if t.Failed() {
			t.Logf("turns: %+v\nlines: %q", r.turns(), r.lines())
		}
	})
	return r
}

func (r *rig) Record(record history.Record) {
	r.recordsMu.Lock()
	defer r.recordsMu.Unlock()
	r.records = append(r.records, record)
	r.Observe(record)
}

func (r *rig) lines() (lines []string) {
	r.recordsMu.Lock()
	defer r.recordsMu.Unlock()
	for _, record := range r.records {
		if record.Line != nil {
			lines = append(lines, record.Line.Text)
		}
	}
	return lines
}

// turns returns those of the given events, or all.
func (r *rig) turns(events ...history.OperatorEvent) (turns []history.Operator) {
	r.recordsMu.Lock()
	defer r.recordsMu.Unlock()
	for _, record := range r.records {
		if turn := record.Operator; turn != nil && (events == nil || slices.Contains(events, turn.Event)) {
			turns = append(turns, *turn)
		}
	}
	return turns
}

func (r *rig) count(line string) int {
	return len(slices.DeleteFunc(r.lines(), func(l string) bool { return l != line }))
}

func (r *rig) awaitLine(line string, times int) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.count(line) >= times }, patience, 20*time.Millisecond, "%d times %q", times, line)
}

func (r *rig) awaitExits(n int) []history.Operator {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return len(r.turns(history.Exited)) >= n }, patience, 20*time.Millisecond)
	return r.turns(history.Exited)
}

func (r *rig) only() Operator {
	operator, err := r.Operator("")
	require.NoError(r.t, err)
	return operator
}

// get returns Kind/name from the run's namespace, or nil.
func (r *rig) get(ref string) *unstructured.Unstructured {
	r.t.Helper()
	kind, name, _ := strings.Cut(ref, "/")
	mapping, err := r.env.Kube.Resolve(kind)
	require.NoError(r.t, err)
	obj, err := r.env.Kube.Resource(mapping, "").Get(r.ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(r.t, err)
	return obj
}

// names lists the objects of a kind that have some labels.
func (r *rig) names(kind, selector string) (names []string) {
	r.t.Helper()
	mapping, err := r.env.Kube.Resolve(kind)
	require.NoError(r.t, err)
	list, err := r.env.Kube.Resource(mapping, "").List(r.ctx, metav1.ListOptions{LabelSelector: selector})
	require.NoError(r.t, err)
	for _, obj := range list.Items {
		names = append(names, obj.GetName())
	}
	return names
}

func (r *rig) createWidget() error {
	_, err := r.env.Kube.Apply(r.ctx, &unstructured.Unstructured{Object: scenario.Object{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": scenario.Object{"name": "w"},
	}})
	return err
}
