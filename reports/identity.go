package reports

import (
	"regexp"
	"slices"
	"strings"
)

// Fingerprint tells apart findings of one check, reason and object. Its values are digests.
type Fingerprint struct {
	// Step stands for the step that failed, wherever it is in its file.
	Step string `json:"step,omitempty"`
	// Symptoms stand for what was seen, without times, addresses and generated names.
	Symptoms []string `json:"symptoms,omitempty"`
}

// among reports whether earlier findings, which have f's identity, show all that f shows.
func (f Finding) among(earlier []Finding) bool {
	var symptoms []string
	sameStep := false
	for _, e := range earlier {
		switch {
		case e.Fingerprint == nil || f.Fingerprint == nil:
			if !f.isOtherStep(e) {
				return true
			}
		case e.Fingerprint.Step == f.Fingerprint.Step || e.Fingerprint.Step == "" || f.Fingerprint.Step == "":
			sameStep, symptoms = true, append(symptoms, e.Fingerprint.Symptoms...)
		}
	}
	return sameStep && !slices.ContainsFunc(f.Fingerprint.Symptoms, func(symptom string) bool { return !slices.Contains(symptoms, symptom) })
}

// isOtherStep is all that can be told without fingerprints. A line alone moves
// with any edit, and a message alone may hold a time.
func (f Finding) isOtherStep(e Finding) bool {
	return slices.Contains(verbs, f.Check) && f.Line > 0 && e.Line > 0 && f.Line != e.Line && f.Message != e.Message
}

// identity is what a finding has in common with the same one of any other run or release.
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
