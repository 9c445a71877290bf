package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// The reasons that only an explanation can find, beside those of graph.Flaw and
// quiescence.Outage.
const (
	ClassMissing       = "ClassMissing"
	ClaimMissing       = "ClaimMissing"
	ClaimNotResized    = "ClaimNotResized"
	ClaimUnprovisioned = "ClaimUnprovisioned"
	ConfigMapMissing   = "ConfigMapMissing"
	CrashLoop          = "CrashLoop"
	Crashes            = "Crashes"
	FinalizerStuck     = "FinalizerStuck"
	Forbidden          = "Forbidden"
	GateClosed         = "GateClosed"
	ImagePull          = "ImagePull"
	KeepsChanging      = "KeepsChanging"
	NodeNotReady       = "NodeNotReady"
	ObjectMissing      = "ObjectMissing"
	OperatorSilent     = "OperatorSilent"
	ReconcileFailing   = "ReconcileFailing"
	StubCannotAnswer   = kube.StubCannotAnswer
	SecretMissing      = "SecretMissing"
	Unschedulable      = "Unschedulable"
	WebhookFailed      = "WebhookFailed"
	WriteRejected      = "WriteRejected"
)

// Story is an explanation.
type Story struct {
	// Reason is the code of the root cause, and Culprit the object at which it
	// lies. Both are empty if the history shows none.
	Reason  string
	Culprit history.Ref
	Lines   []string
	// Related are the objects that the lines name.
	Related []history.Ref
	// Stalled is when the last progress was made.
	Stalled time.Duration

	// root is the resource that it is about, and key the line that shows the cause.
	root history.Ref
	key  string
	// exception is what the operator logged as it went silent.
	exception string
	// asides are lines that say what the operator did, and matter only if that is the cause.
	asides []string
	weight weight
}

// weight is how much a cause explains.
type weight int

const (
	nothing weight = iota
	symptom        // an object is not ready, and no more is known
	owed           // an object waits for something that its operator must do
	conduct        // what the operator does, or fails to do
	blocker        // something that blocks whatever the operator does
)

// Cause is equal for the stories that have one root cause.
func (s *Story) Cause() string {
	if s.Reason == "" {
		return ""
	}
	return Cause(s.Reason, s.Culprit)
}

// Cause names a root cause.
func Cause(reason string, culprit history.Ref) string { return reason + " " + culprit.String() }

func (s *Story) say(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(s.Lines, line) {
		s.Lines = append(s.Lines, line)
	}
}

// aside marks the lines that tell adds.
func (s *Story) aside(tell func()) {
	before := len(s.Lines)
	tell()
	s.asides = append(s.asides, s.Lines[before:]...)
}

func (s *Story) relate(refs ...history.Ref) {
	for _, ref := range refs {
		if ref.Name != "" && !slices.Contains(s.Related, ref) {
			s.Related = append(s.Related, ref)
		}
	}
}

// blame names the root cause, unless one is known that explains more.
func (s *Story) blame(w weight, reason string, culprit history.Ref) {
	if w >= s.weight {
		s.weight, s.Reason, s.Culprit, s.key = w, reason, culprit, ""
		if len(s.Lines) > 0 && w > symptom {
			s.key = s.Lines[len(s.Lines)-1]
		}
	}
	s.relate(culprit)
}

func (s *Story) append(other *Story) {
	for _, line := range other.Lines {
		s.say("%s", line)
	}
	s.relate(other.Related...)
	if other.Reason != "" {
		if s.blame(other.weight, other.Reason, other.Culprit); s.weight == other.weight {
			s.key, s.exception = other.key, other.exception
		}
	}
}
