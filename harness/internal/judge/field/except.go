package field

import (
	"path"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Exceptions narrow a check.
type Exceptions []history.Exception

// Hide reports whether a field of an object is out of the check's sight. The
// nil path asks about the whole object.
func (e Exceptions) Hide(ref history.Ref, field Path) bool {
	for _, exception := range e {
		if Selects(exception.Object, ref.String()) && (exception.Field == "" || field.Within(exception.Field)) {
			return true
		}
	}
	return false
}

// Selects reports whether pattern, which is empty, Kind or Kind/name with globs
// in either part, covers the object Kind/name. A kind may be in any case, in the
// plural, or followed by its group.
func Selects(pattern, object string) bool {
	if pattern == "" {
		return true
	}
	wantKind, wantName, named := strings.Cut(pattern, "/")
	wantKind, _, _ = strings.Cut(strings.ToLower(wantKind), ".")
	kind, name, _ := strings.Cut(object, "/")
	kind = strings.ToLower(kind)
	sameKind := glob(wantKind, kind) || wantKind == kind+"s" || wantKind == kind+"es" || shortNames[wantKind] == kind
	return sameKind && (!named || glob(wantName, name))
}

var shortNames = map[string]string{
	"cm": "configmap", "crd": "customresourcedefinition", "deploy": "deployment", "ds": "daemonset",
	"po": "pod", "pv": "persistentvolume", "pvc": "persistentvolumeclaim", "rs": "replicaset",
	"sa": "serviceaccount", "sc": "storageclass", "sts": "statefulset", "svc": "service",
}

func glob(pattern, text string) bool {
	matched, err := path.Match(pattern, text)
	return err == nil && matched
}
