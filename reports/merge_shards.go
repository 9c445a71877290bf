package reports

import (
	"fmt"
	"slices"
)

// division names the shards that make a whole together. It has no Index.
func (p part) division() Shard {
	switch {
	case p.Shard != nil:
		return Shard{Count: p.Shard.Count, Split: p.Shard.Split}
	case len(p.MissingShards) > 0:
		return Shard{Count: p.MissingShards[0].Count, Split: p.MissingShards[0].Split}
	default:
		return Shard{}
	}
}

// missingShards checks each division by itself. A division may have been run on
// several backends or versions; then each of its shards must come equally often.
func missingShards(parts []part) ([]Shard, error) {
	sharded := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.division().Count == 0 })
	if err := checkDisjoint(sharded); err != nil {
		return nil, err
	}
	var missing []Shard
	var incomplete part
	for _, division := range groupBy(sharded, part.division) {
		absent := absentFrom(division)
		if len(absent) == 0 {
			continue
		}
		if missing != nil {
			return nil, mismatch(incomplete, division[0])
		}
		missing, incomplete = absent, division[0]
	}
	return missing, nil
}

func absentFrom(division []part) []Shard {
	shard := division[0].division()
	times, wanted := make([]int, shard.Count), 0
	for _, part := range division {
		if part.Shard != nil {
			// Shards without runs cannot be told from their own copies.
			if times[part.Shard.Index]++; len(part.Runs) > 0 {
				wanted = max(wanted, times[part.Shard.Index])
			}
			continue
		}
		// An earlier merge holds every shard that it did not miss.
		for i := range times {
			times[i]++
		}
		for _, missed := range part.MissingShards {
			if missed.Count == shard.Count {
				times[missed.Index]--
			}
		}
	}
	var absent []Shard
	for shard.Index = range times {
		if times[shard.Index] < max(wanted, 1) {
			absent = append(absent, shard)
		}
	}
	return absent
}

// checkDisjoint passes over runs that never had a cluster, and so no version to
// tell them apart by.
func checkDisjoint(parts []part) error {
	holders := map[runKey]part{}
	for _, part := range parts {
		for _, run := range part.Runs {
			other, held := holders[run.runKey()]
			switch {
			case !held || other.Report == part.Report || run.Kubernetes == "" && run.Verdict != Pass && run.Verdict != Fail:
				holders[run.runKey()] = part
			case other.division() != part.division():
				return mismatch(other, part)
			case other.Shard != nil && part.Shard != nil && *other.Shard == *part.Shard:
				return fmt.Errorf("%s and %s are both shard %s", other.path, part.path, part.Shard)
			default:
				return fmt.Errorf("%s and %s both hold the run %q, so they are not shards of one whole", other.path, part.path, run.ID)
			}
		}
	}
	return nil
}

func mismatch(a, b part) error {
	if a.division().Count != b.division().Count {
		return fmt.Errorf("%s is one of %d shards, but %s is one of %d", a.path, a.division().Count, b.path, b.division().Count)
	}
	return fmt.Errorf("the shards %s and %s divide the runs differently; give every shard the same scenarios, --var and --baseline", a.path, b.path)
}
