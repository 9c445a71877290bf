// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"
)

// Closest returns the choice that word is most likely a slip for, or "".
func Closest(word string, choices []string) string {
	best, bound := "", min(1+len(word)/4, 3)+1
	for _, choice := range slices.Sorted(slices.Values(choices)) {
		if max(len(word)-len(choice), len(choice)-len(word)) >= bound {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < bound && d < len(choice) {
			best, bound = choice, d
		}
	}
	return best
}

// Fix ends a message about word: with the closest choice, or else with all of
// them if they are few enough to read.
func Fix(word string, choices []string) string {
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	if len(choices) == 0 || len(choices) > 20 {
		return ""
	}
	return "; expected one of: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), ", ")
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := last[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}
