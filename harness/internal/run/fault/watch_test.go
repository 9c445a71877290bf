package fault

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// diary is what an informer was told, such as "+a" and "-a".
type diary struct {
	mu      sync.Mutex
	entries []string
}

func (d *diary) note(sign string, object any) {
	key, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(object)
	_, name, _ := cache.SplitMetaNamespaceKey(key)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, sign+name)
}

func (d *diary) read() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.entries)
}

// listing is a source whose informer begins with a list at version 0, as those
// of client-go did before streaming lists.
type listing struct{ *cache.ListWatch }

func (listing) IsWatchListSemanticsUnSupported() bool { return true }

// inform runs an operator that watches Secrets.
func (r *rig) inform(streaming bool) *diary {
	seen := &diary{}
	r.op.run(func(ctx context.Context, client kubernetes.Interface) {
		secrets := cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "secrets", r.namespace(), fields.Everything())
		var source cache.ListerWatcher = secrets
		if !streaming {
			source = listing{secrets}
		}
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: source, ObjectType: &corev1.Secret{},
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    func(object any) { seen.note("+", object) },
				DeleteFunc: func(object any) { seen.note("-", object) },
			},
		})
		informer.RunWithContext(ctx)
	})
	r.create("first")
	r.awaitDiary(seen, "+first")
	r.eventually(func() bool { return len(r.env.Proxy.Watches("op")) == 1 }, "it watches")
	return seen
}

func (r *rig) create(name string) {
	_, err := r.env.Kube.CoreV1().Secrets(r.namespace()).Create(r.Context(), &corev1.Secret{ObjectMeta: named(name)}, metav1.CreateOptions{})
	require.NoError(r, err)
}

func (r *rig) remove(name string) {
	require.NoError(r, r.env.Kube.CoreV1().Secrets(r.namespace()).Delete(r.Context(), name, metav1.DeleteOptions{}))
}

func (r *rig) awaitDiary(seen *diary, want ...string) {
	r.Helper()
	r.eventually(func() bool { return len(seen.read()) >= len(want) }, "the informer is told")
	require.Equal(r, want, seen.read())
}

func watchLags(r *rig) {
	const delay = 300 * time.Millisecond
	seen := r.inform(true)
	r.start(scenario.Fault{Watch: &scenario.WatchFault{Resource: "secrets", Action: "lag", Delay: delay}})
	began := time.Now()
	r.create("a")
	r.remove("a")
	r.awaitDiary(seen, "+first", "+a", "-a")
	assert.GreaterOrEqual(r, time.Since(began), delay)
	r.heal(true)

	r.start(scenario.Fault{Watch: &scenario.WatchFault{Resource: "pods", Action: "lag", Delay: time.Hour}})
	r.create("b")
	r.awaitDiary(seen, "+first", "+a", "-a", "+b")
	r.heal(false)
}

func watchDrops(r *rig) {
	seen := r.inform(true)
	r.start(scenario.Fault{Watch: &scenario.WatchFault{Action: "drop"}})
	r.create("a")
	assert.Equal(r, []string{"op's watch of secrets was closed", "1 of 1 watch opened again"}, r.heal(true).Proof)
	r.awaitDiary(seen, "+first", "+a")
}

func watchCompacts(r *rig) {
	seen := r.inform(true)
	r.start(scenario.Fault{Watch: &scenario.WatchFault{Resource: "secrets", Action: "compact"}})
	r.create("fleeting")
	r.remove("fleeting")
	r.create("lasting")
	r.eventually(func() bool { return r.latest().Fired }, "an event is withheld")
	assert.Equal(r, []string{"+first"}, seen.read())
	assert.False(r, r.Rewatching())
	r.started()[len(r.Results())-1].end()
	assert.True(r, r.Rewatching(), "client-go backs off before it lists again")
	assert.Contains(r, r.heal(true).Proof, "1 of 1 watch opened again")
	assert.False(r, r.Rewatching())
	r.awaitDiary(seen, "+first", "+lasting")
}

// restartAsOfFirst replaces the first Secret, and restarts the operator on the
// view from before that.
func (r *rig) restartAsOfFirst(seen *diary) {
	stale := scenario.Fault{Stale: &scenario.StaleFault{Since: "early"}}
	require.NoError(r, r.Plan([]scenario.Step{{Fault: &stale}, {Heal: "f"}}))
	require.NoError(r, r.StepEnded(r.Context(), "early"))
	r.remove("first")
	r.create("second")
	r.awaitDiary(seen, "+first", "-first", "+second")
	r.start(stale)
}

func staleViewIsActedOn(r *rig) {
	seen := r.inform(false)
	r.restartAsOfFirst(seen)
	assert.Equal(r, []string{"+first"}, seen.read()[3:])
	r.heal(true)
	r.awaitDiary(seen, "+first", "-first", "+second", "+first", "-first", "+second")
}

func staleNeedsACachedRead(r *rig) {
	seen := r.inform(true)
	r.restartAsOfFirst(seen)
	assert.Equal(r, []string{"+second"}, seen.read()[3:])
	r.heal(false)
}
