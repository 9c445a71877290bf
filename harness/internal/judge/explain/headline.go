package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

// causes state each root cause, at its culprit.
var causes = map[string]string{
	ClassMissing: "%s does not exist", ClaimMissing: "%s does not exist", ConfigMapMissing: "%s does not exist",
	SecretMissing: "%s does not exist", ObjectMissing: "%s does not exist",
	ClaimNotResized: "%s was not resized", ClaimUnprovisioned: "no volume is provisioned for %s", graph.ResizePending: "%s has not grown",
	CrashLoop: "%s keeps exiting", ImagePull: "%s cannot get its image", Unschedulable: "%s fits no node", NodeNotReady: "%s is not ready",
	GateClosed: "a gate of %s stays closed", graph.NoAddress: "%s has no address", graph.PodsOutdated: "the pods of %s are not replaced",
	FinalizerStuck: "a finalizer holds %s", KeepsChanging: "%s keeps being rewritten",
	Crashes: "%s keeps crashing", Forbidden: "%s lacks RBAC permissions", WebhookFailed: "%s does not answer", WriteRejected: "writes to %s are rejected",
	OperatorSilent: "the operator has gone silent on %s", ReconcileFailing: "each reconcile of %s fails",
	StubCannotAnswer:              "the stub in %s cannot answer the operator",
	quiescence.OperatorNotRunning: "%s is not running", quiescence.NotWatching: "%s neither watches nor polls",
	quiescence.NoLease: "%s does not hold its leader lock", quiescence.OldPodRemains: "a replaced pod of %s remains",
}

// Headline states the root cause, or is empty if the history shows none.
func (s *Story) Headline() string {
	var cause string
	switch {
	case s.Reason == "":
		return ""
	case s.Reason == graph.ClaimPending && s.weight == blocker && strings.Contains(s.key, "cycle"):
		return fmt.Sprintf("%s is deadlocked on %s", s.root, s.Culprit)
	case s.Reason == OperatorSilent && s.Culprit == s.root && s.exception != "":
		return fmt.Sprintf(causes[OperatorSilent]+", after %s", s.Culprit, s.exception)
	case causes[s.Reason] != "":
		cause = fmt.Sprintf(causes[s.Reason], s.Culprit)
	default:
		cause = s.keyLine()
	}
	if s.root.Name == "" || s.root == s.Culprit || cause == "" {
		return cause
	}
	return fmt.Sprintf("%s is stuck: %s", s.root, cause)
}

// keyLine is the line that shows the cause, or else the last about the culprit.
func (s *Story) keyLine() string {
	for _, line := range slices.Backward(s.Lines) {
		if line == s.key || s.key == "" && strings.HasPrefix(line, s.Culprit.String()+" ") {
			return line
		}
	}
	return ""
}

// Facts are the n lines that lead to the cause, filled up with those that follow it.
func (s *Story) Facts(n int) []string {
	lines, key := s.Lines, s.keyLine()
	if len(lines) > n && !slices.Contains(s.asides, key) {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(s.asides, line) })
		// The last of them says most.
		if len(lines) < n && len(s.asides) > 0 && s.Reason != StubCannotAnswer {
			lines = append(lines, s.asides[len(s.asides)-1])
		}
	}
	from := max(0, slices.Index(lines, key)+1-n)
	return lines[from:min(len(lines), from+n)]
}
