package redact

import (
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
)

// deepestEscape is enough for a URL, in a JSON log line, in a history.
const deepestEscape = 3

// escaping is a way to write characters. Programs differ in which characters they
// escape, so the text is decoded, and not the value encoded.
type escaping struct {
	lead string
	// decode reads the escape at the start of text. Its width is 0 if there is none.
	decode func(text string) (plain string, width int)
}

var escapings = []escaping{{`\`, decodeBackslash}, {"%", decodePercent}, {"&", decodeEntity}}

// unescaping calls find with text, and with each text that up to depth escapings turn into it.
func unescaping(text string, depth int, find func(string) []span) []span {
	found := find(text)
	if depth == 0 {
		return found
	}
	for _, e := range escapings {
		if plain, from := e.undo(text); len(plain) < len(text) {
			for _, f := range unescaping(plain, depth-1, find) {
				found = append(found, span{f.value, from[f.start], from[f.end]})
			}
		}
	}
	return found
}

// undo returns the plain text, and for each of its offsets the one in text.
func (e escaping) undo(text string) (string, []int) {
	if !strings.Contains(text, e.lead) {
		return text, nil
	}
	var out strings.Builder
	from := make([]int, 0, len(text)+1)
	for i := 0; i < len(text); {
		plain, width := text[i:i+1], 1
		if plain == e.lead {
			if decoded, n := e.decode(text[i:]); n > 0 {
				plain, width = decoded, n
			}
		}
		out.WriteString(plain)
		for range len(plain) {
			from = append(from, i)
		}
		i += width
	}
	return out.String(), append(from, len(text))
}

func decodeBackslash(text string) (string, int) {
	const surrogatePair = len(`\ud83d\ude00`)
	r, multibyte, rest, err := strconv.UnquoteChar(text, '"')
	var plain string
	switch {
	case err == nil && multibyte:
		return string(r), len(text) - len(rest)
	case err == nil:
		return string([]byte{byte(r)}), len(text) - len(rest)
	case len(text) >= surrogatePair && text[1] == 'u' && json.Unmarshal([]byte(`"`+text[:surrogatePair]+`"`), &plain) == nil:
		return plain, surrogatePair
	case len(text) > 1:
		return text[1:2], 2 // as a shell or a regular expression has it
	}
	return "", 0
}

func decodePercent(text string) (string, int) {
	escape := text[:min(len(text), len("%40"))]
	plain, err := url.PathUnescape(escape)
	if err != nil {
		return "", 0
	}
	return plain, len(escape)
}

func decodeEntity(text string) (string, int) {
	width := strings.IndexByte(text[:min(len(text), len("&#x1f600;"))], ';') + 1
	return html.UnescapeString(text[:width]), width
}
