package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Status is what a status says on the whole. It has no Field if it says nothing.
func (f Fields) Status() Signal {
	signals := f.Signals()
	found := sumUp(signals)
	if found.Tone == Bad || found.Tone == Good || found.Field == nil || !f.Paused() && !f.scaledToZero() {
		return found
	}
	// What was asked to stop is not available, and need not say more. If it has a Ready condition, it must.
	if !strings.EqualFold(found.Word, "Ready") && found.condition != nil || slices.ContainsFunc(signals, func(s Signal) bool {
		return s.Tone == Stopped || toneOf(s.condition.String("reason")) == Stopped
	}) {
		found.Tone = Stopped
	}
	return found
}

func sumUp(signals []Signal) Signal {
	whole := slices.DeleteFunc(slices.Clone(signals), func(s Signal) bool { return !s.whole })
	// That a reconcile worked says nothing of the parts.
	if good := telling(slices.DeleteFunc(slices.Clone(whole), func(s Signal) bool { return reconcileType.MatchString(s.Word) }), Good); good.Field != nil {
		signals = slices.DeleteFunc(slices.Clone(whole), func(s Signal) bool { return s.yieldsTo(good) })
		return telling(append([]Signal{good}, signals...), Bad, Busy, Good)
	}
	phases := slices.DeleteFunc(slices.Clone(whole), func(s Signal) bool { return s.condition != nil })
	for _, found := range []Signal{telling(whole, Bad, Busy, Stopped), telling(signals, Bad, Busy, Good), telling(signals, Stopped)} {
		if found.Field != nil {
			return found
		}
	}
	return telling(phases, Unknown)
}

// Serves reports whether a status says that the resource works, whatever it says of the last reconcile.
func (f Fields) Serves() bool {
	return sumUp(slices.DeleteFunc(f.Signals(), func(s Signal) bool { return s.condition != nil && reconcileType.MatchString(s.Word) })).Tone == Good
}

// telling is the first signal with the first of these tones that any has.
func telling(signals []Signal, tones ...Tone) Signal {
	for _, tone := range tones {
		if i := slices.IndexFunc(signals, func(s Signal) bool { return s.Tone == tone }); i >= 0 {
			return signals[i]
		}
	}
	return Signal{}
}

// yieldsTo allows for operators that leave the conditions of earlier stages true.
func (s Signal) yieldsTo(good Signal) bool {
	if s.condition == nil || s.Tone <= Good {
		return false
	}
	if !isTrue(s.condition) {
		// Ready sums the others up, except those that say whether the last reconcile worked.
		return strings.EqualFold(good.Word, "Ready") && good.condition != nil && !reconcileType.MatchString(s.Word)
	}
	return s.Tone == Busy || s.since() != "" && s.since() < good.since()
}

func (s Signal) since() string {
	return cmp.Or(s.condition.String("lastTransitionTime"), s.condition.String("lastUpdateTime"))
}

// Paused reports whether a resource's spec or annotations ask its operator to let it be.
func (f Fields) Paused() (asked bool) {
	field.Walk(field.Schema{}, map[string]any{"spec": f["spec"], "annotations": f.At("metadata", "annotations"), "labels": f.At("metadata", "labels")}, func(path field.Path, value any) {
		text := strings.ToLower(fmt.Sprint(value))
		asked = asked || len(path) <= 3 && (pauseKey.MatchString(path.Leaf()) && (text == "true" || text == "on") || tones[text] == Stopped && text != "disabled")
	})
	return asked
}

func (f Fields) scaledToZero() bool {
	return slices.ContainsFunc([]string{"replicas", "size", "instances"}, func(key string) bool {
		n, isNumber := Number(f.At("spec", key))
		return isNumber && n == 0
	})
}
