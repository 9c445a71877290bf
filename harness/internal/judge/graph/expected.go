package graph

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// AsksForUnready reports whether the text of a condition, which holds for an
// object, names the very thing that keeps the object from being ready.
func AsksForUnready(object Fields, condition string) bool {
	if !strings.Contains(condition, "status") || object.Status().Tone == Good {
		return false
	}
	return slices.ContainsFunc(object.Signals(), func(s Signal) bool {
		unready := s.Tone > Good || s.Tone == Unknown && s.whole && s.condition == nil
		reason := s.condition.String("reason")
		return unready && (Names(condition, s.Word) || reason != "" && Names(condition, reason))
	})
}

// Expect notes that the scenario has asked for that state of an object.
func (g *Graph) Expect(state history.Revision) {
	g.expected[state.UID] = ParseVersion(state.ResourceVersion)
}

// Unexpect forgets what was expected of the objects that now have cause to recover.
func (g *Graph) Unexpect(recovers func(*Object) bool) {
	maps.DeleteFunc(g.expected, func(uid types.UID, _ uint64) bool { return g.byUID[uid] != nil && recovers(g.byUID[uid]) })
}

// AsExpected reports whether o, or something above it, is still in a state that the scenario asked for.
func (g *Graph) AsExpected(o *Object) bool {
	return len(g.expected) > 0 && slices.ContainsFunc(g.Lineage(o), func(o *Object) bool {
		version, found := g.expected[o.UID]
		return found && o.Deletion == nil && o.specVersion <= version && (o.Flaw != nil && o.Flaw.Version <= version || o.Flaw == nil && o.Status.Tone == Stopped)
	})
}

// Names reports whether text has name in it, and not only inside a longer word.
func Names(text, name string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; from < len(text); from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		if from += at; !inWord(from-1) && !inWord(from+len(name)) {
			return true
		}
	}
	return false
}

// Mentions reports whether any text among the fields names that.
func (f Fields) Mentions(name string) (found bool) {
	field.Walk(field.Schema{}, f, func(path field.Path, value any) {
		text, _ := value.(string)
		found = found || !path.Under("metadata") && !path.Under("apiVersion") && Names(text, name)
	})
	return found
}
