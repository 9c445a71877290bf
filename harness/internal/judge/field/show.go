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
