package quiescence

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/world"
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
func isHeartbeat(edit *world.Edit, changes []field.Change) bool {
	fastest := fastestClock
	for _, change := range changes {
		name := leaf(change.Path)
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
func (t *Tracker) stampsChild(o *world.Object, changes []field.Change) bool {
	return !o.Custom && !o.Is("Pod") && o.Creator.Known() && slices.ContainsFunc(changes, func(c field.Change) bool {
		return strings.HasPrefix(c.Path, "metadata.annotations.") && isClock(leaf(c.Path), c) && !namedHeartbeat(c)
	}) && t.world.Root(o) != nil
}

func namedHeartbeat(change field.Change) bool {
	return heartbeatName.MatchString(leaf(change.Path)) || heartbeatName.MatchString(parent(change.Path))
}

// informs reports whether a field only tells of something, and asks for nothing.
func informs(o *world.Object, path string) bool {
	return strings.HasPrefix(path, "status.") || strings.HasPrefix(path, "metadata.annotations.") ||
		o.Is("ConfigMap") && strings.HasPrefix(path, "data.")
}

// isTransition is never a heartbeat: that time means that the condition changed.
func isTransition(change field.Change) bool { return leaf(change.Path) == "lastTransitionTime" }

func isClock(name string, change field.Change) bool {
	if n, isNumber := world.Number(change.New); isNumber {
		return clockName.MatchString(name) || n > 1e9 && grew(change)
	}
	before, _ := change.Old.(string)
	after, _ := change.New.(string)
	return clockText.MatchString(after) && (!strings.Contains(after, " ") || digits.ReplaceAllString(before, "0") == digits.ReplaceAllString(after, "0"))
}

// isCounter recognises a number of any name that keeps growing on its own.
func isCounter(edit *world.Edit, name string, change field.Change) bool {
	return edit.Object.Custom && edit.Repeats >= 2 && grew(change) && !progressName.MatchString(name)
}

func grew(change field.Change) bool {
	before, wasNumber := world.Number(change.Old)
	after, isNumber := world.Number(change.New)
	return wasNumber && isNumber && after > before
}

// isFalseTransition reports whether a condition's time changed, and nothing but clocks with it.
func isFalseTransition(changes []field.Change) bool {
	return slices.ContainsFunc(changes, isTransition) && !slices.ContainsFunc(changes, func(c field.Change) bool {
		return c.Old == nil || !isClock(leaf(c.Path), c) && !namedHeartbeat(c)
	})
}

func leaf(path string) string { return path[strings.LastIndexAny(path, "./")+1:] }

func parent(path string) string { return leaf(path[:max(0, strings.LastIndexByte(path, '.'))]) }
