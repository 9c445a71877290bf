package history

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Redacted begins the marker that stands where a credential was.
const Redacted = "[redacted"

// digestKey is never saved, so a digest cannot be tried against guesses.
var digestKey = []byte(rand.Text())

func digestOf(value string) string {
	mac := hmac.New(sha256.New, digestKey)
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// marker stands where a credential was. It is equal for equal values.
func marker(value string) string { return Redacted + ":" + digestOf(value) + "]" }

const (
	// Shorter values, such as "true" or a port, occur in any text by chance.
	shortestSecret = 6
	// Longer values, such as a Helm release, are looked for by their start.
	longestNeedle = 4096
	shortestLine  = 16
)

var token = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`)

// secrets learns the values of a run's Secrets, to find them in other text.
type secrets struct {
	mu       sync.Mutex
	needles  map[string]bool
	public   map[string]bool   // words of names and API groups, which hide nothing
	replacer *strings.Replacer // nil when needles has changed
}

func newSecrets() *secrets {
	return &secrets{needles: map[string]bool{}, public: map[string]bool{}}
}

// digest returns change with the values of a Secret replaced by keyed digests.
func (s *secrets) digest(change *Change) *Change {
	ref := RefOf(change.Object)
	s.publish(ref)
	if ref.Group != "" || ref.Kind != "Secret" {
		return change
	}
	safe := *change
	safe.Object = change.Object.DeepCopy()
	data, _ := safe.Object.Object["data"].(map[string]any)
	for key, value := range data {
		encoded, _ := value.(string)
		plain, _ := base64.StdEncoding.DecodeString(encoded) // the API server has checked it
		s.learn(string(plain))
		data[key] = digestOf(string(plain))
	}
	if annotations := safe.Object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = marker(annotations[corev1.LastAppliedConfigAnnotation])
		safe.Object.SetAnnotations(annotations)
	}
	return &safe
}

func (s *secrets) publish(ref Ref) {
	if ref.Kind == "Event" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.public[ref.Name] = true
	if ref.Kind == "CustomResourceDefinition" {
		_, ref.Group, _ = strings.Cut(ref.Name, ".")
	}
	for word := range strings.SplitSeq(ref.Group, ".") {
		s.public[word] = true
	}
}

// learn notes value in the forms in which programs print it.
func (s *secrets) learn(value string) {
	plain := strings.TrimSpace(value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(plain) < shortestSecret || s.public[plain] {
		return
	}
	quoted, _ := json.Marshal(plain) // a string always marshals
	forms := []string{plain, string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(value))}
	for line := range strings.Lines(plain[:min(len(plain), longestNeedle)]) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	for _, form := range forms {
		if form = form[:min(len(form), longestNeedle)]; !s.needles[form] {
			s.needles[form], s.replacer = true, nil
		}
	}
}

func (s *secrets) redact(text string) string {
	if len(text) < shortestSecret {
		return text
	}
	text = s.current().Replace(text)
	if strings.Contains(text, "eyJ") {
		text = token.ReplaceAllStringFunc(text, marker)
	}
	return text
}

func (s *secrets) current() *strings.Replacer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacer == nil {
		needles := make([]string, 0, len(s.needles))
		for needle := range s.needles {
			needles = append(needles, needle)
		}
		// The longest goes first, or one value would expose the tail of another.
		slices.SortFunc(needles, func(a, b string) int { return len(b) - len(a) })
		pairs := make([]string, 0, 2*len(needles))
		for _, needle := range needles {
			pairs = append(pairs, needle, marker(needle))
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer
}
