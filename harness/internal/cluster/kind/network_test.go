package kind

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func TestAPacketMeetsOneDropRule(t *testing.T) {
	at := func(node, address string) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{PodIP: address}}
	}
	both := []*corev1.Pod{at("a", "10.244.1.2"), at("b", "10.244.2.2")}
	for want, link := range map[string]cluster.Link{
		"\tip saddr { 10.244.1.2 } ip daddr { 10.244.1.2, 10.244.2.2 } drop\n": {From: both, To: both, Percent: 100},
		"\tip daddr { 10.244.1.2 } numgen random mod 10000 < 2550 drop\n":      {To: both, Percent: 25.5},
	} {
		rules, err := dropRules("t", localTo("a", link))
		require.NoError(t, err)
		assert.Contains(t, rules, want)
	}
	_, err := dropRules("t", cluster.Link{From: []*corev1.Pod{at("a", "")}})
	assert.ErrorContains(t, err, "no address")
}
