package emqx

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
)

func TestOnlyMembersWithALivePodAreListed(t *testing.T) {
	p := &pass{pods: []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{
			Name: "core-1", UID: "pod", Labels: map[string]string{roleLabel: core},
			OwnerReferences: []metav1.OwnerReference{{UID: "set", Controller: new(true)}},
		},
		Status: corev1.PodStatus{PodIP: "192.0.2.1"},
	}}}
	members := []v2beta1.Node{
		{Node: "emqx@core-1.headless"},
		{Node: "emqx@core-10.headless"},
		{Node: "emqx@core-1.headless", PodUID: "its predecessor"},
		{Node: "emqx@192.0.2.1"},
	}
	assert.Equal(t, []v2beta1.Node{{Node: "emqx@core-1.headless", PodUID: "pod", ControllerUID: "set"}}, p.locate(members, core))
	assert.Empty(t, p.locate(members, replicant))
}

func TestOldSetStaysCurrentUntilTheNewOneServes(t *testing.T) {
	p := &pass{reconciler: &reconciler{}}
	current := func(sets map[string]*set) string {
		return p.summary(role{revision: "new", replicas: 2, sets: sets}, "old", nil).CurrentRevision
	}
	serving := func(pods int32) *set { return &set{Object: &appsv1.StatefulSet{}, size: 2, serving: pods} }

	assert.Equal(t, "old", current(map[string]*set{"old": serving(2)}))
	assert.Equal(t, "old", current(map[string]*set{"old": serving(2), "new": serving(1)}))
	assert.Equal(t, "new", current(map[string]*set{"old": serving(2), "new": serving(2)}))
	assert.Equal(t, "new", current(map[string]*set{"new": serving(0)}), "the old set was deleted")
}
