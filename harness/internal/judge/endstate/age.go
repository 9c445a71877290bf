package endstate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Noise is learnt from clean runs. But they all have the same past, so this file is
// what is known beforehand of the traces that another past leaves.

var (
	// pastName is a field that times, counts or quotes an object's past.
	pastName = regexp.MustCompile(`(?i)(revision|(^|[^n])time|timestamp|seen|restartedat|last-applied[a-z-]*|previous[a-z]*|[./-]uid)$|` +
		`^status\..*(history.*|message|lasterror|retries|attempts|failures|restarts|reconciles|reconcilecount)$`)
	digestName = regexp.MustCompile(`(?i)(hash|checksum|digest|sha\d*|nonce|token|password|cluster-?id)$`)
	// randomText is a value that was drawn or hashed: one long word of letters and digits.
	randomText = regexp.MustCompile(`^[A-Za-z0-9+/_=]{16,}$|^[0-9a-f]{8,}$`)
)

// tellsOfPast reports whether a field differs after any other past, even if the clean runs agree.
func tellsOfPast(path field.Path) bool {
	return (path.Under("status") || path.Through("metadata")) && pastName.MatchString(path.String())
}

// likelyNoise guesses at digests and random values, where only one run was saved to
// compare with. Where several agree on one it is no noise, and a stale checksum is a real fault.
func likelyNoise(path field.Path, want, got any) bool {
	random := func(value any) bool {
		text, _ := value.(string)
		return randomText.MatchString(text) && strings.ContainsAny(text, "0123456789")
	}
	_, isSecret := got.(digest)
	return isSecret || digestName.MatchString(path.String()) || random(want) && random(got)
}

// traceOfPast reports whether a field tells how a resource got to its state: the
// wording of a condition, or a condition that only one run has, and that is no news.
func traceOfPast(path field.Path, want, got any) bool {
	if !path.Under("status", "conditions") || want != nil && got != nil && path.Leaf() == "status" {
		return false
	}
	if path.Leaf() != "status" || len(path) != 4 {
		return true
	}
	signal := graph.Fields{"status": map[string]any{"conditions": []any{map[string]any{"type": path[2].Key, "status": cmp.Or(got, want)}}}}.Signals()[0]
	if got == nil {
		return signal.Tone != graph.Good
	}
	return signal.Tone == graph.Good || signal.Tone == graph.Unknown && got != "True"
}

// traceOfAge reports whether a correct upgrade leaves a field as it was, because
// Kubernetes or the data does not let it change, or adds it in passing.
func traceOfAge(ref history.Ref, path field.Path, want any) bool {
	if want == nil && (path.Through("annotations") || path.Within("status")) {
		return true // such as an annotation that forced a roll, or the version that it came from
	}
	switch ref.Kind {
	case "PersistentVolumeClaim", "Secret", "Pod":
		// A PVC and a Secret outlive releases, and a pod's labels are its template's of the time.
		return path.Within("metadata.labels") || path.Within("metadata.annotations")
	case "StatefulSet", "Deployment", "DaemonSet":
		return path.Within("spec.selector") || path.Within("spec.volumeClaimTemplates") || path.Within("spec.podManagementPolicy")
	}
	return ref.Kind == "Job"
}

// keptOnPurpose reports whether a correct operator may keep an object that a
// fresh run does not have, or never make one that it has.
func keptOnPurpose(o *object) bool {
	return o.idle || o.ref.Kind == "Job" || o.ref.Kind == "PersistentVolumeClaim" || o.fields["status.phase"].value == "Succeeded"
}
