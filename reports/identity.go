package reports

import (
	"regexp"
	"slices"
	"strings"
)

// identity is what makes a finding the same as one of another run. Messages are
// no part of it: they hold times and counts.
type identity struct{ check, reason, step, object string }

// verbs are the checks that stand for a failed step. For any other check, the step
// only tells when the finding was noticed, and that varies.
var verbs = []string{"install", "upgrade", "uninstall", "apply", "patch", "delete", "expect", "always", "settle", "fault", "heal", "exec"}

func (f Finding) identity() identity {
	id := identity{check: f.Check, reason: f.Reason, object: stableName(f.Object)}
	if slices.Contains(verbs, f.Check) {
		id.step = f.Step
	}
	return id
}

var (
	uid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// generated is a part of a name that Kubernetes makes up, from an alphabet
	// without vowels, or a hash or a time in hexadecimal or decimal.
	generated = regexp.MustCompile(`^([bcdfghjklmnpqrstvwxz2456789]{5,10}|[0-9a-f]{8,})$`)
)

// stableName blanks the parts of Kind/name that differ from run to run.
func stableName(object string) string {
	const longest, suffix = 63, 5
	kind, name, _ := strings.Cut(object, "/")
	// A long prefix is cut to make room for the suffix, and loses its dash.
	if len(name) == longest && generated.MatchString(name[longest-suffix:]) {
		name = strings.TrimSuffix(name[:longest-suffix], "-") + "-*"
	}
	parts := strings.Split(uid.ReplaceAllString(name, "*"), "-")
	for i := 1; i < len(parts); i++ {
		if generated.MatchString(parts[i]) {
			parts[i] = "*"
		}
	}
	return kind + "/" + strings.Join(parts, "-")
}
