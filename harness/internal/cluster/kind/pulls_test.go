package kind

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func TestOnlyImagesThatChangeAreOutdated(t *testing.T) {
	before := cluster.Images{{Pattern: "op:*", Binary: "/a"}, {Pattern: "db:*", Stub: &scenario.Stub{}}}
	var p pulls
	for _, written := range []string{"op:1", "op:2", "op:3", "db:1", "redis", "nginx"} {
		entry, _ := before.Find(written)
		p.add("full/"+written, pull{written, entry})
	}
	after := append(before,
		cluster.Image{Pattern: "op:2", Binary: "/b"},
		cluster.Image{Pattern: "op:3", Binary: "/a", Env: map[string]string{"A": "b"}},
		cluster.Image{Pattern: "db:1", Stub: &scenario.Stub{Exec: []scenario.StubExec{{Command: "x"}}}},
		cluster.Image{Pattern: "redis", Stub: &scenario.Stub{}})
	assert.ElementsMatch(t, []string{"full/op:2", "full/op:3", "full/redis"}, p.outdated(after))
	assert.Empty(t, p.outdated(after))
}

func TestNoPatternMatchesAnInvalidRegistry(t *testing.T) {
	images := cluster.Images{{Pattern: "*", Stub: &scenario.Stub{}}}
	_, found := entryFor(images, "seatrial.invalid/pod-failure")
	assert.False(t, found)
	_, found = entryFor(images, "example.com/db")
	assert.True(t, found)
}

func TestAPullFromARegistryIsLeftAlone(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("ab", 32)
	pods := []corev1.Pod{{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "redis:7"}, {Image: "example.com/op:1" + digest}}}}}
	_, wanted := asWritten("docker.io/library/redis"+digest, pods)
	assert.False(t, wanted, "containerd fetches the manifest of redis:7 by its digest")
	written, wanted := asWritten("example.com/op"+digest, pods)
	assert.True(t, wanted)
	assert.Equal(t, "example.com/op:1"+digest, written)
}
