package kafka

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// brokers makes a pod from each state: a revision, then down or leaving if it does not serve.
func brokers(states []string) []corev1.Pod {
	var pods []corev1.Pod
	for ordinal, state := range states {
		if state == "missing" {
			continue
		}
		revision, trouble, _ := strings.Cut(state, " ")
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("b-", ordinal), Labels: map[string]string{appsv1.StatefulSetRevisionLabel: revision},
		}}
		if trouble != "down" {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
		if trouble == "leaving" {
			pod.DeletionTimestamp = &metav1.Time{}
		}
		pods = append(pods, pod)
	}
	return pods
}

func TestRollNeverTakesASecondBrokerDown(t *testing.T) {
	for _, test := range []struct {
		states []string
		next   string
		down   []int32
	}{
		{states: []string{"new", "new"}},
		{states: []string{"old", "old"}, next: "b-0"},
		{states: []string{"new", "old"}, next: "b-1"},
		{states: []string{"old leaving", "old"}, down: []int32{0}},
		{states: []string{"missing", "old"}, down: []int32{0}},
		{states: []string{"new down", "old"}, down: []int32{0}},
		{states: []string{"old", "old down"}, next: "b-1", down: []int32{1}},
	} {
		next, down := nextToRoll(brokers(test.states), 2, "new")
		name := ""
		if next != nil {
			name = next.Name
		}
		assert.Equal(t, test.next, name, "%q", test.states)
		assert.Equal(t, test.down, down, "%q", test.states)
	}
}
