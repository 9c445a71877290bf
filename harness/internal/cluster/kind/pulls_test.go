package kind

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
