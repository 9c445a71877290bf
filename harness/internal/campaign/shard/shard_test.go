package shard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

func TestSplitProperties(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		count, seconds := 1+random.IntN(8), map[string]float64{}
		var ids []string
		for i := range random.IntN(40) {
			ids = append(ids, fmt.Sprint("run-", i))
			if random.IntN(4) > 0 {
				seconds[ids[i]] = float64(random.IntN(4) * random.IntN(30))
			}
		}
		parts := Split(ids, count, seconds)
		require.Len(t, parts, count)
		require.ElementsMatch(t, ids, slices.Concat(parts...), "seed %d: disjoint and complete", seed)

		cost, loads, longest := costs(ids, seconds), make([]float64, count), 0.0
		for i, part := range parts {
			require.True(t, len(part) > 0 || len(ids) < count, "seed %d: part %d is empty", seed, i)
			for _, id := range part {
				loads[i], longest = loads[i]+cost[id], max(longest, cost[id])
			}
		}
		require.LessOrEqual(t, slices.Max(loads)-slices.Min(loads), longest+1e-9, "seed %d: balanced", seed)

		random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		require.Equal(t, Of(parts, 0), Of(Split(ids, count, seconds), 0), "seed %d: the same in any order", seed)
	}
}

func TestEarlierTimesChangeTheSplitAndItsDigest(t *testing.T) {
	ids := []string{"a", "b", "c", "d"}
	earlier := &reports.Report{Runs: []reports.Run{
		{ID: "a", Seconds: 10}, {ID: "a", Seconds: 10}, {ID: "b", Seconds: 10}, {ID: "c", Seconds: 10}, {ID: "d", Seconds: 30},
	}}
	timed, untimed := Split(ids, 2, Seconds(earlier)), Split(ids, 2, Seconds(nil))
	assert.Equal(t, [][]string{{"d"}, {"a", "b", "c"}}, timed)
	assert.Equal(t, [][]string{{"a", "c"}, {"b", "d"}}, untimed)
	assert.NotEqual(t, Of(timed, 0).Split, Of(untimed, 0).Split)
}
