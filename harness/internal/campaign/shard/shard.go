// Package shard divides runs among machines that do not talk to each other.
package shard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/reports"
)

// least is what any run is taken to cost, so that skipped ones are spread too.
const least = 0.1

// Split puts each id into one of count parts, of about equal time. An id that
// seconds lacks counts as the mean of the others. Which part an id gets does not
// depend on the order of ids; within a part they keep that order. No part is empty
// unless there are fewer ids than parts.
func Split(ids []string, count int, seconds map[string]float64) [][]string {
	longest := slices.Compact(slices.Sorted(slices.Values(ids)))
	cost := costs(longest, seconds)
	slices.SortStableFunc(longest, func(a, b string) int { return cmp.Compare(cost[b], cost[a]) })

	loads := make([]float64, count)
	home := map[string]int{}
	for _, id := range longest {
		lightest := slices.Index(loads, slices.Min(loads))
		home[id] = lightest
		loads[lightest] += cost[id]
	}
	parts := make([][]string, count)
	for _, id := range ids {
		if i, unplaced := home[id]; unplaced {
			parts[i] = append(parts[i], id)
			delete(home, id)
		}
	}
	return parts
}

func costs(ids []string, seconds map[string]float64) map[string]float64 {
	cost, sum := map[string]float64{}, 0.0
	for _, id := range ids {
		if s, known := seconds[id]; known {
			cost[id] = max(s, least)
			sum += cost[id]
		}
	}
	mean := max(sum/float64(max(len(cost), 1)), least)
	for _, id := range ids {
		cost[id] = cmp.Or(cost[id], mean)
	}
	return cost
}

// Seconds is the mean time of each run in an earlier report, which may be nil.
func Seconds(earlier *reports.Report) map[string]float64 {
	if earlier == nil {
		return nil
	}
	seconds, repeats := map[string]float64{}, map[string]float64{}
	for _, run := range earlier.Runs {
		seconds[run.ID] += run.Seconds
		repeats[run.ID]++
	}
	for id := range seconds {
		seconds[id] /= repeats[id]
	}
	return seconds
}

// Of describes one of parts for its report. Its digest lets a merge notice shards
// that were given different scenarios or times, and so may have missed a run.
func Of(parts [][]string, index int) *reports.Shard {
	sorted := make([][]string, len(parts))
	for i, part := range parts {
		sorted[i] = slices.Sorted(slices.Values(part))
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", sorted))
	return &reports.Shard{Index: index, Count: len(parts), Split: fmt.Sprintf("%x", digest[:6])}
}
