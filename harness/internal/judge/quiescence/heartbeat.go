package quiescence

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Only pace tells a heartbeat from a timestamp that each pass of a loop
// rewrites. A field that is named as a heartbeat gets the benefit of the doubt.
const (
	fastestHeartbeat = 100 * time.Millisecond
	fastestClock     = 700 * time.Millisecond
)

var (
	heartbeatName = regexp.MustCompile(`(?i)uptime|heartbeat|beats?$|alive|last_?seen|probe_?time|renew|last_?ping`)
	clockName     = regexp.MustCompile(`(?i)time|seconds|elapsed|duration|epoch|ticks?$|(^|_)age$`)
	progressName  = regexp.MustCompile(`(?i)replica|ready|generation|available|updated$|members|nodes`)
	clockText     = regexp.MustCompile(`\d\d:\d\d:\d\d|^1\d{9}(\d{3})*(\.\d+)?$|^(\d+(\.\d+)?(ns|µs|ms|s|m|h|d) ?)+$`)
	digits        = regexp.MustCompile(`[\d.]+`)
)

// isHeartbeat reports whether the changed fields only show that time passes,
// and do so at a pace that a timer would set.
func isHeartbeat(edit *graph.Edit, changes []field.Change) bool {
	fastest := fastestClock
	for _, change := range changes {
		name := change.Path.Leaf()
		switch {
		case !informs(edit.Object, change.Path) || isTransition(change):
			return false
		case namedHeartbeat(change):
			fastest = fastestHeartbeat
		case !isClock(name, change) && !isCounter(edit, name, change):
			return false
		}
	}
	return edit.Pace >= fastest
}

// stampsChild reports whether a time in an annotation changed on a built-in object
// that an operator made for a resource. Unless it is named as a heartbeat, that
// is a desired state that differs on each pass.
func (t *Tracker) stampsChild(o *graph.Object, changes []field.Change) bool {
	return !o.Custom && !o.Is("Pod") && o.Creator.Known() && slices.ContainsFunc(changes, func(c field.Change) bool {
		return c.Path.Under("metadata", "annotations") && isClock(c.Path.Leaf(), c) && !namedHeartbeat(c)
	}) && t.world.Root(o) != nil
}

func namedHeartbeat(change field.Change) bool {
	return heartbeatName.MatchString(change.Path.Leaf()) || heartbeatName.MatchString(change.Path.Parent().Leaf())
}

// informs reports whether a field only tells of something, and asks for nothing.
func informs(o *graph.Object, path field.Path) bool {
	return path.Under("status") || path.Under("metadata", "annotations") ||
		o.Is("ConfigMap") && path.Under("data")
}

// isTransition is never a heartbeat: that time means that the condition changed.
func isTransition(change field.Change) bool { return change.Path.Leaf() == "lastTransitionTime" }

func isClock(name string, change field.Change) bool {
	if n, isNumber := graph.Number(change.New); isNumber {
		return clockName.MatchString(name) || n > 1e9 && grew(change)
	}
	before, _ := change.Old.(string)
	after, _ := change.New.(string)
	return clockText.MatchString(after) && (!strings.Contains(after, " ") || digits.ReplaceAllString(before, "0") == digits.ReplaceAllString(after, "0"))
}

// isCounter recognises a number of any name that keeps growing on its own.
func isCounter(edit *graph.Edit, name string, change field.Change) bool {
	return edit.Object.Custom && edit.Repeats >= 2 && grew(change) && !progressName.MatchString(name)
}

func grew(change field.Change) bool {
	before, wasNumber := graph.Number(change.Old)
	after, isNumber := graph.Number(change.New)
	return wasNumber && isNumber && after > before
}

// isFalseTransition reports whether a condition's time changed, and nothing but clocks with it.
func isFalseTransition(changes []field.Change) bool {
	return slices.ContainsFunc(changes, isTransition) && !slices.ContainsFunc(changes, func(c field.Change) bool {
		return c.Old == nil || !isClock(c.Path.Leaf(), c) && !namedHeartbeat(c)
	})
}
