package field

import (
	"path"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Exceptions narrow a check.
type Exceptions []history.Exception

// Hide reports whether a field of an object is out of the check's sight. An
// empty field asks about the whole object.
func (e Exceptions) Hide(ref history.Ref, field string) bool {
	for _, exception := range e {
		if Selects(exception.Object, ref.String()) && (exception.Field == "" || Within(field, exception.Field)) {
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

var (
	itemKey = regexp.MustCompile(`\[[^\]]*\]`)
	anyItem = strings.NewReplacer("[*]", "", "[]", "")
)

// Within reports whether field is parent or lies below it. A parent that names
// no item of a list covers them all.
func Within(field, parent string) bool {
	parent = anyItem.Replace(strings.TrimPrefix(parent, "."))
	if !strings.Contains(parent, "[") {
		field = Unkeyed(field)
	}
	below, found := strings.CutPrefix(field, parent)
	return found && (below == "" || below[0] == '.' || below[0] == '[')
}

// Unkeyed is a path without the keys of list items.
func Unkeyed(field string) string {
	if !strings.Contains(field, "[") {
		return field
	}
	return itemKey.ReplaceAllString(field, "")
}
