package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

const (
	// Shorter values, such as "true" or a port, occur in any text by chance. One
	// that is named a credential is still looked for, as a whole word.
	shortestSecret = 6
	shortestNamed  = 4
	// A longer value, such as a Helm release, is looked for in fewer forms.
	longestEncoded = 8 << 10
	// shortestLine is the least that tells a line of a value from any other.
	shortestLine = 16
	// shortestStart is the least that tells the start of a value that was cut off.
	shortestStart = 8
)

// needle is a form in which a value is printed.
type needle struct {
	*value

	form     string
	inBase64 bool
}

// index holds needles by their first bytes. Unlike an automaton, it takes a new
// one at no cost, and a run learns values all along.
type index struct {
	starts [1 << 16]bool
	byHead map[string][]needle
}

func pair(text string) int { return int(text[0])<<8 | int(text[1]) }

func (x *index) add(n needle) {
	if len(n.form) < shortestNamed {
		return
	}
	if x.byHead == nil {
		x.byHead = map[string][]needle{}
	}
	x.starts[pair(n.form)] = true
	x.byHead[n.form[:shortestNamed]] = append(x.byHead[n.form[:shortestNamed]], n)
}

// learn notes a value in the forms that unescaping cannot undo. The caller holds s.mu.
func (s *Set) learn(text string, said certainty) {
	text = strings.TrimSpace(text)
	if known := s.values[text]; known != nil {
		known.said = max(known.said, said)
		return
	}
	if len(text) < shortestNamed || len(text) < shortestSecret && said == unsaid {
		return
	}
	v := &value{text, said}
	s.values[text] = v
	s.needles.add(needle{value: v, form: text})
	s.needles.add(needle{value: v, form: base64.StdEncoding.EncodeToString([]byte(text)), inBase64: true})
	if len(text) >= shortestSecret && len(text) <= longestEncoded {
		s.learnEncodings(v)
	}
	for line := range strings.Lines(text[:min(len(text), 8*longestEncoded)]) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && line != text && !strings.HasPrefix(line, "-----") {
			s.needles.add(needle{value: v, form: line})
		}
	}
	s.learnDeclared(text)
}

// learnDeclared notes the credentials inside a URL or a configuration file.
func (s *Set) learnDeclared(text string) {
	for _, f := range unescaping(text, 1, declared) {
		s.learn(f.text, f.said)
	}
}

func (s *Set) learnEncodings(v *value) {
	plain := []byte(v.text)
	for _, form := range []string{
		hex.EncodeToString(plain),
		strings.ToUpper(hex.EncodeToString(plain)),
		strings.Trim(fmt.Sprintf("%d", plain), "[]"), // as Go prints a Secret's data
		strings.ReplaceAll(v.text, " ", "+"),
		strings.ReplaceAll(v.text, "'", "''"),
		strings.ReplaceAll(v.text, "'", `'\''`),
	} {
		if form != v.text {
			s.needles.add(needle{value: v, form: form})
		}
	}
	// Inside longer base64, such as user:password, a value has one of three
	// alignments. The characters that it shares with its neighbours are left off.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for lead := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, lead), plain...))
			s.needles.add(needle{value: v, form: encoded[(lead*8+5)/6 : (lead+len(plain))*8/6], inBase64: true})
		}
	}
}

// search returns where the known values stand in text as it is.
func (s *Set) search(text string) []span {
	var found []span
	for start := 0; start+shortestNamed <= len(text); start++ {
		if !s.needles.starts[pair(text[start:])] {
			continue
		}
		for _, n := range s.needles.byHead[text[start:start+shortestNamed]] {
			length := matched(text[start:], n.form)
			if length == 0 {
				continue
			}
			f := span{*n.value, start, start + length}
			word := widen(text, f, inName)
			if len(n.form) < shortestSecret && word != f || s.shows(f.value, f.text) || s.shows(f.value, text[word.start:word.end]) {
				continue
			}
			if n.inBase64 {
				f = widenBase64(text, f)
			}
			found = append(found, f)
		}
	}
	return found
}

// matched is the length of form if text begins with it, or of its start if a
// limit on a message's length has cut it off.
func matched(text, form string) int {
	n := 0
	for n < len(text) && n < len(form) && text[n] == form[n] {
		n++
	}
	if n == len(form) {
		return n
	}
	for _, cut := range []string{"...", "…", " …", " [cut]"} {
		if n >= shortestStart && strings.HasPrefix(text[n:], cut) {
			return n
		}
	}
	return 0
}

func widen(text string, f span, over func(byte) bool) span {
	for f.start > 0 && over(text[f.start-1]) {
		f.start--
	}
	for f.end < len(text) && over(text[f.end]) {
		f.end++
	}
	return f
}

func widenBase64(text string, f span) span {
	f = widen(text, f, func(c byte) bool { return inName(c) || c == '+' || c == '/' || c == '_' })
	f.end = len(text) - len(strings.TrimLeft(text[f.end:], "="))
	return f
}
