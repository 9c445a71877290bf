package reports

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// part is a report that is being merged.
type part struct {
	*Report
	path string // as the user gave it
	dir  string // absolute
}

// Merge is Output.Merge, for a folder that it opens and closes.
func Merge(out string, paths ...string) (*Report, error) {
	output, err := OpenOutput(out)
	if err != nil {
		return nil, err
	}
	merged, err := output.Merge(paths...)
	return merged, errors.Join(err, output.Close())
}

// Merge reads the reports at paths, as Read does, and joins them into one that is
// to be written here. It copies the runs' folders, unless they are inside already.
// Shards that are missing are listed in the result; a shard that comes twice, or
// that belongs to another division of the runs, is an error.
func (o *Output) Merge(paths ...string) (*Report, error) {
	parts, err := readParts(paths)
	if err != nil {
		return nil, err
	}
	merged := &Report{Version: Version, Seatrial: parts[0].Seatrial}
	if merged.MissingShards, err = missingShards(parts); err != nil {
		return nil, err
	}
	out, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return sameFolder(p.dir, out) }) {
		if err := o.Withdraw(merged.Seatrial); err != nil {
			return nil, err
		}
	}
	if err := gatherFolders(out, parts); err != nil {
		return nil, err
	}
	exploring := slices.ContainsFunc(parts, func(p part) bool { return p.Exploration != nil })
	for _, part := range parts {
		merged.Runs = append(merged.Runs, part.Runs...)
		merged.Gaps = append(merged.Gaps, part.Gaps...)
		if part.Interrupted {
			merged.Gaps = append(merged.Gaps, part.path+" was interrupted before its last run")
		}
		// Beside an exploration, these would pass for plans that never fired.
		if exploring && part.Exploration == nil && runs(part.Runs).has(Inconclusive) {
			merged.Gaps = append(merged.Gaps, part.path+" has runs that ended inconclusive")
		}
		if part.Exploration != nil {
			merged.Exploration = cmp.Or(merged.Exploration, &Exploration{})
			merged.Exploration.add(part, out)
		}
	}
	if len(parts) > 1 {
		slices.SortStableFunc(merged.Runs, func(a, b Run) int { return cmp.Compare(a.ID, b.ID) })
	}
	return merged, nil
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func readParts(paths []string) ([]part, error) {
	if len(paths) == 0 {
		return nil, errors.New("no report to merge")
	}
	var parts []part
	seen := map[string]bool{}
	for _, path := range paths {
		report, err := Read(path)
		if err != nil {
			return nil, err
		}
		file, err := filepath.Abs(reportPath(path))
		if err != nil {
			return nil, err
		}
		if seen[file] {
			return nil, fmt.Errorf("%s is given twice", path)
		}
		seen[file] = true
		parts = append(parts, part{report, path, filepath.Dir(file)})
	}
	return parts, nil
}
