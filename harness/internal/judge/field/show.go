package field

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Show is a value as a message quotes it.
func Show(value any) string {
	if value == nil {
		return "nothing"
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return Clip(string(text), 160)
}

// Clip puts text on one line of at most limit bytes and an ellipsis.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

// Describe spells a change by the part of its value that differs.
func (c Change) Describe() string {
	oldList, wasList := c.Old.([]any)
	if newList, isList := c.New.([]any); wasList && isList && len(oldList) == len(newList) {
		return "only the order of its items changed"
	}
	before, wasText := c.Old.(string)
	after, isText := c.New.(string)
	if !wasText || !isText || max(len(before), len(after)) <= 2*context {
		return "from " + Show(c.Old) + " to " + Show(c.New)
	}
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	part := func(text string) string {
		from, to := max(0, same-context), min(len(text), same+2*context)
		return Show(strings.Repeat("…", min(1, from)) + strings.ToValidUTF8(text[from:to], "") + strings.Repeat("…", min(1, len(text)-to)))
	}
	return "from " + part(before) + " to " + part(after)
}

// context is how much of what is the same is shown before a difference.
const context = 30
