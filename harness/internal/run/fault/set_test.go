package fault

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func nthDelete(n int) *scenario.Trigger {
	return &scenario.Trigger{Requests: scenario.Requests{Verb: "delete", Resource: "pods"}, Nth: n}
}

func TestATriggerFiresBetweenTheEffectAndTheReply(t *testing.T) {
	var r *rig
	r = mockRig(t, Env{}, func(*http.Request) { assert.False(t, r.op.frozen.Load()) })
	r.start(scenario.Fault{Pause: "op", When: nthDelete(2)})
	require.NoError(t, r.deletePod("first"))
	require.Error(t, r.deletePod("missing"))
	require.NoError(t, r.client.CoreV1().RESTClient().Delete().Namespace("ns").Resource("pods").Name("db").Param("dryRun", "All").Do(t.Context()).Error())
	assert.False(t, r.op.frozen.Load(), "only what was carried out counts")
	assert.True(t, r.Pending())
	require.NoError(t, r.deletePod("second"))
	assert.False(t, r.Pending())
	assert.True(t, r.op.frozen.Load())

	assert.Equal(t, "after delete pods second: op is frozen", r.heal(true).Proof[0])
	assert.False(t, r.op.frozen.Load())
	assert.Equal(t, []history.FaultPhase{history.Armed, history.Firing, history.Fired, history.Healed}, r.phases())
}

func TestACrashIsExactToOneRequest(t *testing.T) {
	var mu sync.Mutex
	var served []string
	r := mockRig(t, Env{}, func(r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		served = append(served, path.Base(r.URL.Path))
	})
	r.start(scenario.Fault{Crash: "op", When: nthDelete(2)})
	var lives, replies atomic.Int32
	r.op.run(func(ctx context.Context, client kubernetes.Interface) {
		life := lives.Add(1)
		for i := range 3 {
			if client.CoreV1().Pods("ns").Delete(ctx, fmt.Sprintf("%d.%d", life, i), metav1.DeleteOptions{}) == nil {
				replies.Add(1)
			}
		}
	})
	r.eventually(func() bool { return replies.Load() == 4 && r.latest().Healed }, "the second life ends")
	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, []string{"1.0", "1.1", "2.0", "2.1", "2.2"}, served)
}

func TestHealDisarmsWhatNeverFired(t *testing.T) {
	r := mockRig(t, Env{}, nil)
	r.start(scenario.Fault{Pause: "op", When: nthDelete(2)})
	require.NoError(t, r.deletePod("first"))
	assert.Equal(t, []string{"its trigger (delete pods) needs 2 requests, and the API server carried out 1"}, r.heal(false).Proof)
	require.NoError(t, r.deletePod("second"))
	assert.False(t, r.op.frozen.Load())
	assert.Equal(t, []history.FaultPhase{history.Armed, history.Healed}, r.phases())
}

func TestAFaultEndsAfterItsDuration(t *testing.T) {
	r := mockRig(t, Env{}, nil)
	r.start(scenario.Fault{Pause: "op", For: 20 * time.Millisecond})
	r.eventually(func() bool { return r.latest().Healed }, "healed")
	assert.False(t, r.op.frozen.Load())
	r.heal(true) // a heal step that comes too late is harmless
}

func TestHealAllUndoesAfterAnInterrupt(t *testing.T) {
	r := mockRig(t, Env{}, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	require.NoError(t, r.Start(ctx, scenario.Fault{Name: "f", Pause: "op"}, scenario.Pos{}))
	interrupt()
	require.NoError(t, r.HealAll(ctx))
	assert.False(t, r.op.frozen.Load())
	assert.True(t, r.latest().Healed)
}

func TestUndoThatHangsDoesNotHoldUpAnAbortedRun(t *testing.T) {
	aborted := make(chan struct{})
	close(aborted)
	f := newFault(NewSet(Env{Aborted: aborted}), kind{}, scenario.Fault{}, scenario.Pos{})
	f.onHeal(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
	assert.ErrorIs(t, f.undo(), context.Canceled)
}

func TestHealOfAnUnknownFaultIsAnError(t *testing.T) {
	assert.EqualError(t, NewSet(Env{}).Heal(t.Context(), "typo"), `no fault named "typo" has started`)
}

func TestPlanSkipsWhatTheClusterCannotDo(t *testing.T) {
	local := []scenario.Step{{Install: &scenario.Install{Name: "op", Run: []string{"op"}}}}
	inPods := []scenario.Step{{Install: &scenario.Install{Name: "op", Manifests: []string{"op.yaml"}}}}
	for name, test := range map[string]struct {
		fault         scenario.Fault
		local, inPods bool
	}{
		"api":          {scenario.Fault{API: &scenario.APIFault{Status: 500}}, true, false},
		"crash":        {scenario.Fault{Crash: "op"}, true, false},
		"node":         {scenario.Fault{Node: &scenario.NodeFault{Action: "drain"}}, false, false},
		"controlPlane": {scenario.Fault{ControlPlane: "restart"}, false, false},
		"storage":      {scenario.Fault{Storage: &scenario.StorageFault{}}, false, false},
	} {
		possible := func(install []scenario.Step) bool {
			err := NewSet(Env{}).Plan(append(slices.Clone(install), scenario.Step{Fault: &test.fault}))
			if err != nil {
				assert.ErrorAs(t, err, new(*cluster.UnsupportedError), name)
			}
			return err == nil
		}
		assert.Equal(t, test.local, possible(local), name)
		assert.Equal(t, test.inPods, possible(inPods), name)
	}
}
