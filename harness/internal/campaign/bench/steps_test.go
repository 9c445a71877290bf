package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// BenchmarkDeployment creates 3 replicas, scales to 5, rolls, scales to 0 and
// deletes, five times over since one round is short. The target is a ratio of 1.3.
func BenchmarkDeployment(b *testing.B) {
	names := []string{"a", "b", "c", "d", "e"}
	changes := []struct {
		patch    string
		replicas int
	}{
		{`{"spec": {"replicas": 5}}`, 5},
		{`{"spec": {"template": {"metadata": {"annotations": {"rolled": "once"}}}}}`, 5},
		{`{"spec": {"replicas": 0}}`, 0},
	}
	steps := warmUp(b)
	for _, name := range names {
		steps += apply(b, deployment(name, 3)) + expectRollout(name, 1, 3)
		for i, change := range changes {
			steps += fmt.Sprintf("- patch: {object: Deployment/%s, merge: %s}\n", name, change.patch) + expectRollout(name, i+2, change.replicas)
		}
		steps += fmt.Sprintf("- delete: Deployment/%s\n", name)
	}
	compareSteps(b, steps, func(c bare) {
		for _, name := range names {
			c.awaitRollout(c.deployments.Create(b.Context(), deployment(name, 3), metav1.CreateOptions{}))
			for _, change := range changes {
				c.awaitRollout(c.deployments.Patch(b.Context(), name, types.MergePatchType, []byte(change.patch), metav1.PatchOptions{}))
			}
			require.NoError(b, c.deployments.Delete(b.Context(), name, metav1.DeleteOptions{}))
			c.await(c.changes, func(event watch.Event) bool { return event.Type == watch.Deleted })
		}
	})
}

// BenchmarkApplyAndExpect writes 50 ConfigMaps, and waits to see each. The target is a ratio of 2.
func BenchmarkApplyAndExpect(b *testing.B) {
	steps := warmUp(b)
	var all []*corev1.ConfigMap
	for i := range 50 {
		name := fmt.Sprint("map-", i)
		all = append(all, &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"key": name},
		})
		steps += apply(b, all[i]) + fmt.Sprintf("- expect: {object: ConfigMap/%s, match: {data: {key: %[1]s}}}\n", name)
	}
	compareSteps(b, steps, func(c bare) {
		maps := c.CoreV1().ConfigMaps(metav1.NamespaceDefault)
		changes, err := maps.Watch(b.Context(), metav1.ListOptions{})
		require.NoError(b, err)
		defer changes.Stop()
		for _, one := range all {
			_, err := maps.Create(b.Context(), one, metav1.CreateOptions{})
			require.NoError(b, err)
			c.await(changes, func(event watch.Event) bool { return event.Object.(*corev1.ConfigMap).Data["key"] == one.Name })
		}
	})
}

func compareSteps(b *testing.B, scenario string, job func(bare)) {
	compare(b,
		func() time.Duration { return timeBare(b, job) },
		func() time.Duration { return stepTime(b, execute(b, scenario, nil)) })
}
