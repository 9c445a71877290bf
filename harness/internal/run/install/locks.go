package install

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// longestTerm is the longest lease that is taken for a leader's. Expiring a
// longer one would skip more time than a run has.
const longestTerm = 3 * time.Minute

// locks remembers the last write to each leader lock. A holder's identity is
// free text, so only the requests tell whose a lock is.
type locks struct {
	mu     sync.Mutex
	writes map[lock]lockWrite
}

type lock struct{ resource, namespace, name string }

type lockWrite struct {
	operator, instance, holder string
	at                         time.Time
}

// Observe takes the run's records, from which the set learns who holds which
// leader lock. Without them, a successor waits for its predecessor's lease.
func (s *Set) Observe(record history.Record) {
	s.adopter.observe(record)
	q := record.Request
	if q == nil || q.DryRun || q.Holder == "" {
		return
	}
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	if s.locks.writes == nil {
		s.locks.writes = map[lock]lockWrite{}
	}
	s.locks.writes[lock{q.Resource, q.Namespace, q.Name}] = lockWrite{q.Operator, q.Instance, q.Holder, time.Now()}
}

// take removes and returns the writes that match.
func (l *locks) take(match func(lockWrite) bool) map[lock]lockWrite {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := map[lock]lockWrite{}
	maps.DeleteFunc(l.writes, func(key lock, write lockWrite) bool {
		if match(write) {
			taken[key] = write
		}
		return match(write)
	})
	return taken
}

// expireLocks frees the leader locks whose last write was a dead instance's, as
// the end of their term would. It goes by the holder, not the version: a renewal
// can be on its way when its sender dies. Any error just leaves the lock to
// expire in real time.
func (o *operator) expireLocks(ctx context.Context, dead func(instance string) bool) {
	writes := o.set.locks.take(func(w lockWrite) bool { return w.operator == o.name && dead(w.instance) })
	for key, write := range writes {
		expire := expireLease
		if key.resource == "configmaps" {
			expire = expireConfigMap
		}
		if time.Since(write.at) < longestTerm && retry.RetryOnConflict(retry.DefaultRetry, func() error {
			return expire(ctx, o.set.env.Kube, key, write.holder)
		}) == nil {
			o.set.emulate("a dead instance's leader lock was expired at once, not at the end of its term")
		}
	}
}

// expireOrphanedLocks frees the locks of pods that no longer exist.
func (o *operator) expireOrphanedLocks(ctx context.Context) {
	pods, err := o.listPods(ctx, metav1.NamespaceAll)
	if err != nil {
		return
	}
	o.expireLocks(ctx, func(instance string) bool {
		return len(pods) == 0 || instance != "" && instance != o.name &&
			!slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == instance })
	})
}

// expireLease writes what client-go writes when a leader steps down. An old
// renewTime would not do: candidates time a term on their own clocks.
func expireLease(ctx context.Context, client *kube.Client, key lock, holder string) error {
	leases := client.CoordinationV1().Leases(key.namespace)
	lease, err := leases.Get(ctx, key.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !heldBy(holder, *resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec)) {
		return errNotHeld
	}
	lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = ptr.To(""), ptr.To[int32](1)
	_, err = leases.Update(ctx, lease, metav1.UpdateOptions{FieldManager: kube.Manager})
	return err
}

func expireConfigMap(ctx context.Context, client *kube.Client, key lock, holder string) error {
	const annotation = resourcelock.LeaderElectionRecordAnnotationKey
	configMaps := client.CoreV1().ConfigMaps(key.namespace)
	configMap, err := configMaps.Get(ctx, key.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var record resourcelock.LeaderElectionRecord
	if json.Unmarshal([]byte(configMap.Annotations[annotation]), &record) != nil || !heldBy(holder, record) {
		return errNotHeld
	}
	record.HolderIdentity, record.LeaseDurationSeconds = "", 1
	released, err := json.Marshal(record)
	if err != nil {
		return err
	}
	configMap.Annotations[annotation] = string(released)
	_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{FieldManager: kube.Manager})
	return err
}

var errNotHeld = errors.New("the lock is not the dead instance's to lose")

func heldBy(holder string, record resourcelock.LeaderElectionRecord) bool {
	term := time.Duration(record.LeaseDurationSeconds) * time.Second
	return record.HolderIdentity == holder && term > 0 && term <= longestTerm
}
