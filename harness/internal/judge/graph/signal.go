package graph

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Signal is one thing that a status says of its resource.
type Signal struct {
	Field field.Path
	Tone  Tone
	// Word is the condition's type, or the phase.
	Word string
	// Text follows the resource's name: "is not Ready: Waiting".
	Text string

	// whole is set if it speaks of the resource, and not of a part of it.
	whole     bool
	condition Fields
}

var (
	wholeType = regexp.MustCompile(`(?i)^(cluster|resource|instance)?(not|un)?(ready|available|healthy|serving|operational|online|succeeded|success|successful|degraded|stalled|failed|failure|error|haserrors|invalid|` +
		`suspended|paused|reconciling|synced|reconcil[a-z]*)$`)
	reconcileType = regexp.MustCompile(`(?i)reconcil|synced`)
	// pastType is a stage that is over when its condition is false, or not needed.
	pastType = regexp.MustCompile(`(?i)(running|active|completed?|done|finished|stable|bound|applied)$`)
	// offReason is why a part that nobody asked for is not ready.
	offReason = regexp.MustCompile(`(?i)disabled|not ?(enabled|configured|required|needed|requested|applicable|used|set|specified)|skipped|unused|^No[A-Z]`)
	wholeKey  = regexp.MustCompile(`(?i)^(current|cluster|overall)?_?(phase|state|status|health|ready)$`)
	partKey   = regexp.MustCompile(`(Phase|State|StateSummary|Status|Progress|_phase|_state|_status)$|^(applied|available|healthy|synced|provisioned|cluster)$`)
	// otherTime is a field or a condition that tells of the past, or of what could be.
	otherTime = regexp.MustCompile(`^(previous|prev|last|old|desired|target|next)[A-Z_]|(Update|Upgrade|Version)s?Available$`)
	errorKey  = regexp.MustCompile(`^(error|failure|lastError)(Message|Reason)?$`)
	pauseKey  = regexp.MustCompile(`(?i)suspend|paus|hibernat|stop|halt|shutdown|unmanaged`)
)

// Signals lists what a status says: its conditions, Ready first, then its phases.
func (f Fields) Signals() []Signal {
	var signals []Signal
	conditions := f.List("status", "conditions")
	for i, condition := range conditions {
		name := condition.String("type")
		// Where types come again, the list is a log, and only its end is true today.
		if name != "" && !otherTime.MatchString(name) && (i == len(conditions)-1 || !isLog(conditions)) {
			signal := conditionSignal(name, condition, wholeType.MatchString(strings.TrimPrefix(name, f.String("kind"))))
			if signals = append(signals, signal); strings.EqualFold(name, "Ready") {
				signals[0], signals[len(signals)-1] = signal, signals[0]
			}
		}
	}
	status := f.Map("status")
	for _, key := range slices.Sorted(maps.Keys(status)) {
		whole := wholeKey.MatchString(key) || partKey.MatchString(key) && strings.HasPrefix(strings.ToLower(key), strings.ToLower(f.String("kind"))) && f.String("kind") != ""
		if text := status.String(key); text != "" && errorKey.MatchString(key) {
			signals = append(signals, Signal{Field: field.Of("status", key), Tone: Bad, Word: key, Text: fmt.Sprintf("has status.%s: %s", key, field.Clip(text, 300))})
		}
		if !whole && !partKey.MatchString(key) || otherTime.MatchString(key) {
			continue
		}
		signals = append(signals, phaseSignals(field.Of("status", key), status, whole)...)
		for _, inner := range slices.Sorted(maps.Keys(status.Map(key))) {
			if wholeKey.MatchString(inner) || partKey.MatchString(inner) {
				signals = append(signals, phaseSignals(field.Of("status", key, inner), status.Map(key), whole)...)
			}
		}
	}
	// Conditions that are spelt as the phase is are a record of earlier phases.
	if slices.ContainsFunc(signals, func(s Signal) bool {
		return s.whole && s.condition == nil && f.Condition(s.Word) != nil && s.Word == strings.ToLower(s.Word)
	}) {
		return slices.DeleteFunc(signals, func(s Signal) bool { return s.condition != nil })
	}
	return signals
}

func isLog(conditions []Fields) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(conditions, func(condition Fields) bool {
		name := condition.String("type")
		defer func() { seen[name] = true }()
		return seen[name] && toneOf(name) != Unknown
	})
}

func isTrue(condition Fields) bool {
	return condition["status"] == true || strings.EqualFold(condition.String("status"), "true")
}

func conditionSignal(name string, condition Fields, whole bool) Signal {
	s := Signal{Field: conditionField(name, "status"), Word: name, Tone: toneOf(name), whole: whole, condition: condition}
	s.Text = "is " + name + Says(condition)
	reason := condition.String("reason")
	switch holds := isTrue(condition); {
	case holds && s.Tone == Busy && toneOf(reason) == Good && strings.HasSuffix(name, "Progressing"):
		s.Tone = Unknown // a Deployment's stays true after its rollout, and some copy that
	case holds && s.Tone == Good:
		s.Text = "is " + name
	case holds:
	case s.Tone != Good || pastType.MatchString(name) || !s.whole && offReason.MatchString(reason):
		s.Tone, s.Text = Unknown, "is not "+name
	default:
		s.Tone, s.Text = Busy, "is not "+name+Says(condition)
	}
	return s
}

// phaseSignals reads the word, or the boolean, that holder has at the end of path.
func phaseSignals(path field.Path, holder Fields, whole bool) []Signal {
	s := Signal{Field: path, whole: whole}
	value := holder[path[len(path)-1].Key]
	if text, _ := value.(string); strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		value = strings.EqualFold(text, "true")
	}
	switch value := value.(type) {
	case bool:
		if tones[path.Leaf()] == Good {
			s.Word, s.Tone = path.Leaf(), map[bool]Tone{true: Good, false: Busy}[value]
		}
	case string:
		if path.Leaf() != "cluster" { // which is a name, unless it is a map
			s.Word, s.Tone = value, toneOf(value)
		}
	}
	if s.Word == "" {
		return nil
	}
	s.Text = fmt.Sprintf("has %s: %s", path, field.Clip(fmt.Sprint(value), 100))
	if s.Tone != Good {
		s.Text += Says(holder)
	}
	return []Signal{s}
}
