package manifest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Asserts reads a KUTTL or Chainsaw assert file. Each object is a match on itself,
// and one without a name is satisfied by any that has its labels. What only those
// tools can check is an error, since to pass over it would prove less than it seems.
func (r Reader) Asserts(expect scenario.Expect) ([]scenario.Condition, error) {
	documents, err := r.Read(expect.File)
	var errs yamltree.Errors
	errs.Add(scenario.Pos{}, err)
	var conditions []scenario.Condition
	for _, document := range documents {
		object := document.Object
		gvk := object.GroupVersionKind()
		if gvk.Group == "kuttl.dev" || gvk.Group == "chainsaw.kyverno.io" {
			if gvk.Kind != "TestAssert" || object.Object["commands"] != nil || object.Object["assertAll"] != nil || object.Object["assertAny"] != nil {
				errs.Addf(document.Pos, "this %s takes its own tool; run that in a suite step", gvk.Kind)
			}
			continue
		}
		if expression := firstExpression(object.Object); expression != "" {
			errs.Addf(document.Pos, "%s is an expression of Chainsaw's; run that in a suite step, or write it with cel", expression)
		}
		condition := scenario.Condition{Match: maps.Clone(object.Object)}
		delete(condition.Match, "apiVersion")
		condition.Namespace = cmp.Or(object.GetNamespace(), expect.Namespace)
		kind := gvk.Kind
		if gvk.Group != "" {
			kind += "." + gvk.Version + "." + gvk.Group
		}
		if object.GetName() != "" {
			condition.Object = kind + "/" + object.GetName()
		} else {
			condition.Objects, condition.Labels, condition.Some = kind, object.GetLabels(), true
		}
		conditions = append(conditions, condition)
	}
	if len(conditions) == 0 && len(errs) == 0 {
		errs.Addf(scenario.Pos{File: yamltree.Shorten(expect.File)}, "there is no object to expect")
	}
	return conditions, errs.Err()
}

var expressionKey = regexp.MustCompile(`^\(.*\)$|^~\w*\.`)

func firstExpression(value any) (found string) {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "($") && strings.HasSuffix(value, ")") {
			return value
		}
	case []any:
		for _, item := range value {
			found = cmp.Or(found, firstExpression(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if expressionKey.MatchString(key) {
				return key
			}
			found = cmp.Or(found, firstExpression(value[key]))
		}
	}
	return found
}
