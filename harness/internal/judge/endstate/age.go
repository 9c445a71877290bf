package endstate

import (
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// A few clean runs cannot teach all that may vary, and one teaches nothing. This
// file is what is known beforehand of noise, and of the traces that age leaves.

var (
	// pastName is a field that times, counts or quotes an object's past.
	pastName = regexp.MustCompile(`(?i)(revision|(^|[^n])time|timestamp|seen|restartedat|last-applied[a-z-]*|previous[a-z]*|[./-]uid)$|` +
		`^status\..*(history.*|message|lasterror|retries|attempts|failures|restarts|reconciles|reconcilecount)$`)
	digestName = regexp.MustCompile(`(?i)(hash|checksum|digest|sha\d*|nonce|token|password|cluster-?id)$`)
	// randomText is a value that was drawn or hashed: one long word of letters and digits.
	randomText = regexp.MustCompile(`^[A-Za-z0-9+/_=]{16,}$|^[0-9a-f]{8,}$`)
	hashInName = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{6,10}|[0-9a-f]{8,16})\b`)
)

// usualNoise reports whether two values of a field may differ between any two
// runs, even if the clean ones happen to agree.
func usualNoise(path field.Path, want, got any) bool {
	wantNumber, _ := graph.Number(want)
	gotNumber, _ := graph.Number(got)
	wantText, _ := want.(string)
	gotText, _ := got.(string)
	describes := path.Within("status") || path.Through("metadata")
	return describes && pastName.MatchString(path.String()) || wantNumber > 1e9 && gotNumber > 1e9 && path.Within("status") ||
		wantText != "" && unhashed(wantText) == unhashed(gotText)
}

// likelyNoise guesses at digests and random values. Where several clean runs
// agree on one it is no noise, and a stale checksum is a real fault.
func likelyNoise(path field.Path, want, got any) bool {
	random := func(value any) bool {
		text, _ := value.(string)
		return randomText.MatchString(text) && strings.ContainsAny(text, "0123456789")
	}
	return digestName.MatchString(path.String()) || random(want) && random(got)
}

// unhashed takes the hash of a template out of a name.
func unhashed(name string) string {
	return hashInName.ReplaceAllStringFunc(name, func(hash string) string {
		if !strings.ContainsAny(hash, "0123456789") && len(hash) < 9 {
			return hash
		}
		return "-*"
	})
}

// traceOfPast reports whether a field tells how a resource got to its state: the
// wording of a condition, or a condition that only some paths set.
func traceOfPast(path field.Path, want, got any) bool {
	return path.Within("status.conditions") && (want == nil || got == nil || path.Leaf() != "status")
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
