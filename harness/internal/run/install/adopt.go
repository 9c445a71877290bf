package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// bySuite stands for whatever the user's own tests install an operator with.
var bySuite = installer{name: history.InstalledBySuite, origin: cluster.FromPods}

// adopter takes charge of operators that something else installs. It changes only
// their pods, so their workloads stay as that wrote them.
type adopter struct {
	*Set
	webhook *podWebhook
	changed signal

	// turn is held across requests, and guards passedOver and the adopted releases.
	turn sync.Mutex
	// passedOver are the workloads that lacked only an operator's permissions, which may come after them.
	passedOver map[history.Ref]candidate

	seen sync.Mutex
	// operands are the workloads that an operator has created.
	operands sets.Set[types.UID]
	// deleted are those that have gone since the last look.
	deleted []*unstructured.Unstructured
}

type candidate struct {
	workload *unstructured.Unstructured
	account  string
}

// Adopt puts each operator whose pod is created from now on behind the proxy, under the
// name of its workload. It does nothing on a cluster whose pods cannot trust the proxy.
func (s *Set) Adopt(ctx context.Context) error {
	a := s.adopter
	if _, signs := s.env.Cluster.(cluster.Authority); !signs || a.webhook != nil {
		return nil
	}
	a.webhook = &podWebhook{kube: s.env.Kube, mutate: a.admit}
	if err := a.webhook.open(ctx, s.env.Cluster); err != nil {
		return fmt.Errorf("the webhook for operators that the suite installs: %w", err)
	}
	s.workers.Go(func() { a.tend(s.background) })
	return nil
}

// observe must not block, nor record.
func (a *adopter) observe(record history.Record) {
	a.seen.Lock()
	defer a.seen.Unlock()
	isWorkload := func(resource string) bool {
		return slices.Contains([]string{"deployments", "statefulsets", "daemonsets", "replicasets", "pods"}, resource)
	}
	switch q, c := record.Request, record.Change; {
	case q != nil && isWorkload(q.Resource) && q.Code == http.StatusCreated:
		a.operands.Insert(q.UID)
	case c == nil || c.Object == nil:
	case isWorkload(c.Resource) && c.Type == history.Deleted && a.adopted(c.Object) != nil:
		a.deleted = append(a.deleted, c.Object)
		a.changed.raise()
	case c.Resource == "pods" || strings.HasPrefix(c.Object.GetAPIVersion(), "rbac.authorization.k8s.io/"):
		a.changed.raise()
	}
}

// admit routes a new pod if it is an operator's.
func (a *adopter) admit(ctx context.Context, pod *unstructured.Unstructured) (bool, error) {
	if !runsOperator(pod) || !a.runsProgram(pod) {
		return false, nil
	}
	workload, err := a.workloadOf(ctx, pod)
	if workload == nil || workload.GetName() == "" || a.isOperand(workload) {
		return false, err
	}
	a.turn.Lock()
	defer a.turn.Unlock()
	a.dropDeleted(ctx)
	r := a.releaseOf(workload)
	if r == nil {
		account := cmp.Or(text(pod.Object, "spec", "serviceAccountName"), "default")
		if may, err := a.mayOperate(ctx, pod.GetNamespace(), account); !may {
			if workload != pod { // which nothing would create again
				a.passedOver[history.RefOf(workload)] = candidate{workload, account}
			}
			return false, err
		}
		if r, err = a.adopt(ctx, workload); err != nil {
			return false, err
		}
	}
	return true, r.instrument(pod)
}

func (a *adopter) isOperand(workload *unstructured.Unstructured) bool {
	a.seen.Lock()
	defer a.seen.Unlock()
	return workload.GetUID() != "" && a.operands.Has(workload.GetUID())
}

// releaseOf also finds an install step's, whose workload the suite may have replaced.
func (a *adopter) releaseOf(workload *unstructured.Unstructured) *release {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, o := range a.operators {
		if r := o.release.Load(); r != nil && slices.ContainsFunc(r.workloads, sameAs(workload)) {
			return r
		}
	}
	return nil
}

func (a *adopter) adopted(workload *unstructured.Unstructured) *release {
	if r := a.releaseOf(workload); r != nil && r.installer.name == bySuite.name {
		return r
	}
	return nil
}

func sameAs(obj *unstructured.Unstructured) func(*unstructured.Unstructured) bool {
	return func(other *unstructured.Unstructured) bool { return history.RefOf(other) == history.RefOf(obj) }
}

// adopt takes workloads of one name, as in each test's own namespace, for one operator.
func (a *adopter) adopt(ctx context.Context, workload *unstructured.Unstructured) (*release, error) {
	o := a.named(labelValue(workload.GetName()))
	if r := o.release.Load(); r != nil && r.installer.name != bySuite.name {
		o = a.named(labelValue("suite-" + workload.GetName()))
	}
	route, err := o.routeFrom(context.WithoutCancel(ctx), cluster.FromPods)
	if err != nil {
		return nil, err
	}
	r := &release{operator: o, installer: bySuite, route: route, deployed: make(chan struct{})}
	close(r.deployed)
	if old := o.release.Load(); old != nil {
		r.objects, r.workloads = slices.Clone(old.objects), slices.Clone(old.workloads)
	} else {
		r.record(history.Installing)
	}
	r.wrote(workload)
	o.followPods()
	o.release.Store(r)
	r.record(history.Installed)
	return r, nil
}

func labelValue(name string) string {
	return strings.TrimRight(name[:min(len(name), validation.LabelValueMaxLength)], "-.")
}

// tend follows the suite's changes. What fails is tried again at the next.
func (a *adopter) tend(ctx context.Context) {
	for ; ; pause(ctx, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			return
		case <-a.changed:
		}
		a.turn.Lock()
		a.dropDeleted(ctx)
		candidates := maps.Clone(a.passedOver)
		a.turn.Unlock()
		for _, c := range candidates {
			a.reconsider(ctx, c)
		}
	}
}

// dropDeleted uninstalls an operator with its last workload, unless that has been created again.
func (a *adopter) dropDeleted(ctx context.Context) {
	a.seen.Lock()
	deleted := a.deleted
	a.deleted = nil
	a.seen.Unlock()
	for _, workload := range deleted {
		old := a.adopted(workload)
		if live, _, _ := a.live(ctx, workload); old == nil || live != nil {
			continue
		}
		r := *old
		r.workloads = slices.DeleteFunc(slices.Clone(old.workloads), sameAs(workload))
		if r.objects = r.workloads; len(r.workloads) > 0 {
			r.release.Store(&r)
			r.record(history.Installed)
		} else {
			r.release.Store(nil)
			r.record(history.Uninstalled)
		}
	}
}

// reconsider has a workload's pods created again, behind the proxy, once they have an operator's permissions.
func (a *adopter) reconsider(ctx context.Context, c candidate) {
	live, _, err := a.live(ctx, c.workload)
	if live == nil && err == nil {
		a.turn.Lock()
		defer a.turn.Unlock()
		maps.DeleteFunc(a.passedOver, func(_ history.Ref, other candidate) bool { return other.workload == c.workload })
	}
	if live == nil {
		return
	}
	if may, _ := a.mayOperate(ctx, live.GetNamespace(), c.account); !may {
		return
	}
	pods := a.env.Kube.CoreV1().Pods(live.GetNamespace())
	unrouted, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "!" + kube.OperatorLabel})
	if err != nil {
		return
	}
	for _, pod := range unrouted.Items {
		if pod.DeletionTimestamp == nil && pod.Spec.ServiceAccountName == c.account && controlledBy(&pod, live) &&
			pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)) == nil {
			a.emulate(fmt.Sprintf("a pod of %s was replaced, to be put behind the proxy: it got its RBAC permissions after it was created", history.RefOf(live)))
		}
	}
}
