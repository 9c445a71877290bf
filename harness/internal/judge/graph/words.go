package graph

import (
	"regexp"
	"strings"
	"unicode"
)

// Tone is what a word of a status says of a resource.
type Tone int

// The tones, from the least to the most telling.
const (
	Unknown Tone = iota // neither good nor bad
	Good
	Stopped // suspended or the like
	Busy    // not ready, or not yet
	Bad
)

// tones are the words that operators agree on.
var tones = func() map[string]Tone {
	words := map[string]Tone{}
	for tone, list := range map[Tone]string{
		Good: "ready running healthy available active succeeded success successful successfully completed complete done finished deployed installed " +
			"reconciled synced synchronized provisioned operational online ok green stable serving established accepted programmed bound valid applied",
		Stopped: "suspended paused stopped hibernated hibernating halted disabled shutdown sleeping unmanaged",
		Busy: "pending creating initializing initialising provisioning starting waiting updating upgrading reconciling deploying installing applying " +
			"bootstrap bootstrapping scaling expanding restarting rolling migrating progressing progress preparing configuring recovering unready " +
			"stopping finalizing submitted processing partial",
		Bad: "failed failure failures failing fail error errors errored degraded unhealthy unavailable invalid stalled stuck red critical crashed fatal broken " +
			"blocked unschedulable unrecoverable unable offline unreachable aborted expired denied rejected crash timeout dead lost misconfigured",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = tone
		}
	}
	return words
}()

var word = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// Words splits a sentence or an identifier, in any case, into words in lower case.
func Words(text string) []string {
	var words []string
	for _, found := range word.FindAllString(text, -1) {
		// TLSReady is two words.
		if lower := strings.IndexFunc(found, unicode.IsLower); lower > 1 {
			words, found = append(words, strings.ToLower(found[:lower-1])), found[lower-1:]
		}
		words = append(words, strings.ToLower(found))
	}
	return words
}

// noneOf is a count that is zero, as in "2 ready, 0 failed".
var noneOf = regexp.MustCompile(`(?i)\b0 (fail|error|pending)\w*`)

// toneOf reads a phase, or the type of a true condition, by its most telling word.
func toneOf(text string) Tone {
	if strings.EqualFold(text, "down") { // but not ScaledDown
		return Bad
	}
	words := Words(noneOf.ReplaceAllString(text, ""))
	tone, negated := Unknown, false
	for i, word := range words {
		switch own := tones[word]; {
		case word == "no" || word == "not" || word == "without":
			negated = true
		case negated && own == Good:
			tone = max(tone, Busy)
		case own == Good && i == len(words)-1 && tone == Busy && words[0] != "waiting" && words[0] != "pending":
			tone = Good // as in ScalingComplete
		case !negated:
			tone = max(tone, own)
		}
	}
	return tone
}
