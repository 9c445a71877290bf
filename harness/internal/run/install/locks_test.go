package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/seatrial/seatrial/harness/internal/history"
)

func TestOnlyADeadInstancesLockIsExpired(t *testing.T) {
	const annotation = resourcelock.LeaderElectionRecordAnnotationKey
	r := newRig(t)
	require.NoError(t, r.env.Kube.EnsureNamespace(r.ctx, "run"))
	locks := []struct {
		name, operator, instance, term string
		takenOver, expired             bool
	}{
		{name: "dead", operator: "op", instance: "dead", term: "15", expired: true},
		{name: "alive", operator: "op", instance: "alive", term: "15"},
		{name: "anothers", operator: "other", instance: "dead", term: "15"},
		{name: "taken-over", operator: "op", instance: "dead", term: "15", takenOver: true},
		{name: "an-hour-long", operator: "op", instance: "dead", term: "3600"},
	}
	for _, lock := range locks {
		_, err := r.env.Kube.CoreV1().ConfigMaps("run").Create(r.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Name: lock.name, Annotations: map[string]string{annotation: `{"holderIdentity":"me","leaseDurationSeconds":` + lock.term + `}`},
		}}, metav1.CreateOptions{})
		require.NoError(t, err)
		holder := "me"
		if lock.takenOver {
			holder = "the one before"
		}
		// The version is behind, as when a renewal was on its way at the kill.
		r.Observe(history.Record{Request: &history.Request{
			Operator: lock.operator, Instance: lock.instance, Verb: "update",
			Resource: "configmaps", Namespace: "run", Name: lock.name, ResourceVersion: "1", Holder: holder,
		}})
	}
	r.named("op").expireLocks(r.ctx, func(instance string) bool { return instance == "dead" })
	for _, lock := range locks {
		record := r.get("ConfigMap/" + lock.name).GetAnnotations()[annotation]
		assert.Equal(t, lock.expired, strings.Contains(record, `"holderIdentity":""`), lock.name)
	}
}
