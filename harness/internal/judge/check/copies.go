package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// spot is a field of a child that holds a value of its resource's spec.
type spot struct {
	object *graph.Object
	path   field.Path
	value  any
}

// copiesIn finds where an operator has put a value of the spec into a child.
func copiesIn(v view, child *graph.Object, source field.Path, value any) []spot {
	// What has run, or cannot be changed, stays as a record of its time.
	if child.Deletion != nil || child.Is("Job", "Secret", "ControllerRevision") || child.Completed || child.State["immutable"] == true {
		return nil
	}
	idle := child.IsWorkload() && child.State.Replicas().Wanted == 0
	var spots []spot
	field.Walk(v.SchemaOf(child), child.State, func(path field.Path, held any) {
		if asks(path) && (!idle || path.Under("spec", "replicas")) && copies(source, value, path, held) && !v.hides(child, path) && !autoscaled(v, child, path) {
			spots = append(spots, spot{child, path, held})
		}
	})
	return spots
}

// autoscaled reports whether a field is a count of replicas that an autoscaler has taken over.
func autoscaled(v view, workload *graph.Object, path field.Path) bool {
	return path.Under("spec", "replicas") && slices.ContainsFunc(v.Live().Sorted(), func(o *graph.Object) bool {
		return o.Namespace == workload.Namespace && o.State.String("spec", "scaleTargetRef", "name") == workload.Name
	})
}

// asks reports whether a field is part of what an operator asks of Kubernetes, and can be changed.
func asks(path field.Path) bool {
	return !path.Under("status") && !path.Under("apiVersion") && !path.Under("kind") && !path.Under("spec", "selector") &&
		(!path.Under("metadata") || path.Under("metadata", "labels") || path.Under("metadata", "annotations"))
}

// copies reports whether a child's field plainly holds a value of the spec. A value
// that many fields could have, such as 2 or true, must stand under a like name.
func copies(source field.Path, value any, path field.Path, held any) bool {
	want, has := fmt.Sprint(value), fmt.Sprint(held)
	switch {
	case want == has:
		return distinctive(value) || alike(source, path)
	case path.Through("annotations"):
		return false // such as a copy of the last spec
	case distinctive(value), path.Leaf() == "image" && versionName.MatchString(nameOf(source)):
		return holds(has, want)
	}
	return strings.Contains(squash(has), squash(nameOf(source)+want)) && holds(has, want)
}

var versionName = regexp.MustCompile(`(?i)version|tag$`)

func distinctive(value any) bool {
	text, isText := value.(string)
	_, err := resource.ParseQuantity(text)
	return isText && err != nil && (len(text) >= 12 || len(text) >= 3 && strings.ContainsAny(text, "0123456789./:"))
}

// sameAmount reports whether two values are one quantity or duration, as 2 and 2000m are.
// Without a unit they may be versions, and 1.1 is not 1.10.
func sameAmount(a, b any) bool {
	x, y := fmt.Sprint(a), fmt.Sprint(b)
	one, errOne := resource.ParseQuantity(x)
	other, errOther := resource.ParseQuantity(y)
	if errOne == nil && errOther == nil {
		return one.Cmp(other) == 0 && strings.ContainsFunc(x+y, unicode.IsLetter)
	}
	long, errOne := time.ParseDuration(x)
	otherLong, errOther := time.ParseDuration(y)
	return errOne == nil && errOther == nil && long == otherLong
}

// holds reports whether text has value in it, and not as the start of a longer version or name.
func holds(text, value string) bool {
	return strings.Contains(text, value) && regexp.MustCompile(`(^|[^\w.]|\bv)`+regexp.QuoteMeta(value)+`($|[^\w.]|\.(\D|$))`).MatchString(text)
}

// replicaNames are what specs call the number of their pods.
var replicaNames = []string{"size", "instances", "members", "nodes", "replicacount", "clustersize"}

func alike(source, path field.Path) bool {
	want, has := squash(nameOf(source)), squash(nameOf(path))
	switch {
	case path.Under("spec", "replicas") && slices.Contains(replicaNames, want), has == "storage" && strings.HasSuffix(want, "size"):
		return true
	case want == has:
		return true
	}
	// As serviceType is to type, and LOG_LEVEL to APP_LOG_LEVEL.
	return len(has) > 3 && len(want) > 3 && (strings.HasSuffix(want, has) || strings.HasSuffix(has, want) || strings.HasPrefix(has, want))
}

// nameOf is what a field is called, which for a value, a switch or a resource takes what it is in.
func nameOf(path field.Path) string {
	switch leaf := path.Leaf(); {
	case len(path) < 3:
		return leaf
	case leaf == "value":
		return path[len(path)-2].Key
	case leaf == "enabled" || leaf == "name" || leaf == "cpu" || leaf == "memory":
		return path.Parent().Leaf() + leaf
	default:
		return leaf
	}
}

func squash(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
