package fingerprint

import (
	"regexp"
	"strings"
)

// counts says whether a small number is part of what was seen, or only of how long it was watched.
type counts bool

const keepCounts, dropCounts counts = true, false

var (
	noise = regexp.MustCompile(strings.Join([]string{
		`\[redacted[^\]]*\]`,
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
		`(\d{4}-\d\d-\d\d[T ])?\d+:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:\d\d)?\b`,
		`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b`,
		`\b(\d+h)?(\d+m)?[\d.]+(ns|µs|ms|s)\b`,
		`\b\d+(\.\d+){3}(:\d+)?`,
		`(/tmp|/var/folders)/[^\s"']*`,
	}, "|"))
	// longest is a name that was cut to make room for a generated suffix.
	longest = regexp.MustCompile(`\b([a-z0-9][a-z0-9-]{57})[a-z0-9]{5}\b`)

	words = regexp.MustCompile(`-?[A-Za-z0-9]+`)
	// generated is a part of a name that Kubernetes makes up, from an alphabet without vowels.
	generated = regexp.MustCompile(`^-[bcdfghjklmnpqrstvwxz2456789]{5,10}$`)
	number    = regexp.MustCompile(`^-?\d+([mkMGTPE]i?|Ki)?$`)
	plural    = regexp.MustCompile(`(\* [a-z]+)s\b`)
)

// steady blanks what differs between two runs that fail alike. What it misses
// makes a known failure look new, which is the safer mistake.
func (r *run) steady(text string, keep counts) string {
	const longestCount, shortestHash = 4, 6
	text = longest.ReplaceAllStringFunc(text, func(name string) string { return name[:len(name)-5] + "*" })
	text = words.ReplaceAllStringFunc(noise.ReplaceAllString(r.withoutNamespace(text), "*"), func(match string) string {
		word := strings.TrimPrefix(match, "-")
		blank := strings.TrimSuffix(match, word) + "*"
		switch digits := len(word) - len(strings.TrimLeft(word, "0123456789")); {
		case r.chosen[word] && len(word) > longestCount:
			return match
		case generated.MatchString(match):
			return blank
		case number.MatchString(match) && keep == keepCounts && digits <= longestCount:
			return match
		case number.MatchString(match), len(word) >= shortestHash && strings.ContainsAny(word, "0123456789"):
			return blank
		}
		return match
	})
	return plural.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1")
}

func (r *run) withoutNamespace(text string) string {
	if r.namespace == "" {
		return text
	}
	return strings.ReplaceAll(text, r.namespace, "*")
}
