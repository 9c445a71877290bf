// Package redact keeps credentials out of what a run saves and prints.
//
// It learns values from Secrets and from fields whose names say so, and finds
// them again in any text. Scanners such as gitleaks answer another question:
// they guess at unknown values by a provider's format or by entropy, and so pass
// over the short passwords that test scenarios have.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// Prefix begins every marker.
	Prefix = "[redacted"
	// Plain is the marker that tells nothing of the value.
	Plain = Prefix + "]"
)

var (
	// digestKey is never saved, so a digest cannot be tried against guesses.
	digestKey = []byte(rand.Text())
	markers   = regexp.MustCompile(`\[redacted(:[0-9a-f]*\]?|\])`)
)

// KeyFingerprint is equal wherever digests can be compared.
func KeyFingerprint() string { return digest("the fingerprint of this key") }

func digest(value string) string {
	mac := hmac.New(sha256.New, digestKey)
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// WithoutDigests makes the markers in text Plain, and so equal in every process.
func WithoutDigests(text string) string { return markers.ReplaceAllLiteralString(text, Plain) }

// Set is the credentials of one run. It is safe for concurrent use.
type Set struct {
	namespace string

	mu      sync.RWMutex
	values  map[string]*value
	needles index
	// public are the names, labels and like words, which a history shows in any case.
	public map[string]exposure
	// hidden has the text behind each marker that may yet turn out to be public.
	hidden sync.Map
}

// value is a credential, or something that lies in a Secret and may be one.
type value struct {
	text string
	said certainty
}

// exposure is how a word is public.
type exposure int

const (
	asWord exposure = iota + 1 // a label, an image, a phase
	asName                     // an object's name, without which nothing can be told
)

// NewSet returns an empty set for a run in that namespace.
func NewSet(namespace string) *Set {
	return &Set{namespace: namespace, values: map[string]*value{}, public: map[string]exposure{}}
}

// Digest is equal for equal values, in all the runs of this process.
func (s *Set) Digest(value string) string {
	if s.namespace != "" {
		value = strings.ReplaceAll(value, s.namespace, "${namespace}")
	}
	return digest(value)
}

// Marker is what stands in the place of value.
func (s *Set) Marker(value string) string { return Prefix + ":" + s.Digest(value) + "]" }

// mark is Marker for a caller that holds s.mu, and can be undone by Restore.
func (s *Set) mark(found string) string {
	marker := s.Marker(found)
	if s.values[found] != nil && isToken(found) {
		s.hidden.Store(marker, found)
	}
	return marker
}

// Hide notes a credential.
func (s *Set) Hide(credential string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.learn(credential, certain)
}

// Publish notes the name of an object. A Secret that holds it hides nothing.
func (s *Set) Publish(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.publish(name, asName)
}

// publish also notes the parts of an image, an API group or a host name.
func (s *Set) publish(word string, how exposure) {
	if s.public[word] >= how {
		return
	}
	s.public[word] = how
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune("/:@.", r) }) {
		s.public[part] = max(s.public[part], asWord)
	}
}

// shows reports whether a value stays readable where it is all or part of word.
func (s *Set) shows(v value, word string) bool {
	how := s.public[word[strings.LastIndexByte(word, '/')+1:]]
	how = max(how, s.public[word])
	return how == asName || how == asWord && !v.unmistakable()
}

// unmistakable reports whether no label or image holds the value by chance.
func (v value) unmistakable() bool { return v.said == certain && !isWord(v.text) }

// Text returns text with a marker in the place of each credential.
func (s *Set) Text(text string) string { return s.Replace(text, s.mark) }

// Known is Text for a message of Seatrial's own. It hides only what has been learnt.
func (s *Set) Known(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replace(text, place{own: true}, s.mark)
}

// Title is Text for a title that is matched by, such as a step's name. It hides
// only what cannot be a word of the title.
func (s *Set) Title(title string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replace(title, place{structural: true}, s.mark)
}

// Replace is Text with another stand-in, which it asks for with the text that it replaces.
func (s *Set) Replace(text string, with func(found string) string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replace(text, place{}, with)
}

// Names reports whether text holds a value that some field has called a credential.
func (s *Set) Names(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.find(text), func(f span) bool { return f.said != unsaid })
}

// Mentions reports whether text holds a marker, or a value that has been learnt.
func (s *Set) Mentions(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return strings.Contains(text, Prefix) || len(unescaping(text, deepestEscape, s.search)) > 0
}

// Restore undoes the markers of what may have become public since. Its result
// must pass Text or Object again.
func (s *Set) Restore(text string) string {
	return markers.ReplaceAllStringFunc(text, func(marker string) string {
		if value, ok := s.hidden.Load(marker); ok {
			return value.(string)
		}
		return marker
	})
}

// replace leaves alone the markers that text has already.
func (s *Set) replace(text string, at place, with func(string) string) string {
	if strings.Contains(text, Prefix) {
		if marker := markers.FindStringIndex(text); marker != nil {
			return s.replace(text[:marker[0]], at, with) + text[marker[0]:marker[1]] + s.replace(text[marker[1]:], at, with)
		}
	}
	var found []span
	switch {
	case at.structural:
		found = slices.DeleteFunc(s.search(text), func(f span) bool { return !f.unmistakable() || s.public[text] == asName })
	case at.own:
		found = unescaping(text, deepestEscape, s.search)
	default:
		found = s.find(text)
	}
	if len(found) == 0 {
		return text
	}
	// Spans that overlap become one, or one value would expose the tail of another.
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(found); {
		start, end := found[i].start, found[i].end
		for i++; i < len(found) && found[i].start < end; i++ {
			end = max(end, found[i].end)
		}
		out.WriteString(text[done:start] + with(text[start:end]))
		done = end
	}
	return out.String() + text[done:]
}

// find returns the known values in text, and what its own words call credentials.
func (s *Set) find(text string) []span {
	return unescaping(text, deepestEscape, func(text string) []span {
		return append(s.search(text), slices.DeleteFunc(declared(text), func(f span) bool {
			return f.said != certain && s.shows(f.value, f.text)
		})...)
	})
}

// span is where a value stands in a text.
type span struct {
	value

	start, end int
}
