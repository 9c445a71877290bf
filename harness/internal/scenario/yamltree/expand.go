package yamltree

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
)

// MaxExpanded bounds the bytes that variables add to one file.
const MaxExpanded = 16 << 20

var reference = regexp.MustCompile(`\$\$\{|\$\{[^${}]*\}`)

// Escape returns text that expands to s.
func Escape(s string) string { return strings.ReplaceAll(s, "${", "$${") }

// References returns the names that the tree's ${...} ask for.
func (n *Node) References() []string {
	names := references(n.Text)
	for _, item := range n.Items {
		names = append(names, item.References()...)
	}
	for _, pair := range n.Pairs {
		names = append(append(names, references(pair.Key)...), pair.Value.References()...)
	}
	return names
}

func references(text string) []string {
	var names []string
	for _, match := range reference.FindAllString(text, -1) {
		if match != "$${" {
			names = append(names, match[2:len(match)-1])
		}
	}
	return names
}

// Expander puts variables into trees. It works on parsed values, and never
// looks into a variable's own value, so no value can change a tree's structure.
type Expander struct {
	Vars map[string]any
	// KeepUnknown leaves a ${...} that names no variable as it is.
	KeepUnknown bool
	// NamesOnly checks the names, and gives Unknown for each value that has one.
	NamesOnly bool
	Errors    *Errors

	added int
}

// Expand returns n with its variables put in. A scalar that is one whole ${x}
// takes the variable's type. What has no variable is shared, not copied.
func (e *Expander) Expand(n *Node) *Node {
	if !n.expands() {
		return n
	}
	out := *n
	switch n.Kind {
	case Scalar:
		return e.scalar(n)
	case List:
		out.Items = make([]*Node, len(n.Items))
		for i, item := range n.Items {
			out.Items[i] = e.Expand(item)
		}
	case Map:
		out.Pairs = make([]Pair, 0, len(n.Pairs))
		seen := keys{}
		for _, pair := range n.Pairs {
			if key, known := e.text(pair.Key, pair.Pos); known {
				pair.Key = key
			}
			if pair.Value = e.Expand(pair.Value); seen.add(pair.Key, pair.Pos, e.Errors) {
				out.Pairs = append(out.Pairs, pair)
			}
		}
	}
	return &out
}

func (n *Node) expands() bool {
	return strings.Contains(n.Text, "${") || slices.ContainsFunc(n.Items, (*Node).expands) ||
		slices.ContainsFunc(n.Pairs, func(pair Pair) bool { return strings.Contains(pair.Key, "${") || pair.Value.expands() })
}

func (e *Expander) scalar(n *Node) *Node {
	text, known := e.text(n.Text, n.Pos)
	if !known {
		return &Node{Kind: Unknown, Pos: n.Pos, Text: n.Text}
	}
	if names := references(n.Text); len(names) == 1 && n.Text == "${"+names[0]+"}" {
		if value, ok := e.Vars[names[0]]; ok {
			return From(value, n.Pos)
		}
	}
	return From(text, n.Pos)
}

func (e *Expander) text(text string, pos Pos) (expanded string, known bool) {
	if !strings.Contains(text, "${") {
		return text, true
	}
	known = true
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := match[2 : len(match)-1]
		value, declared := e.Vars[name]
		switch {
		case !declared && e.KeepUnknown:
			return match
		case !declared:
			e.Errors.Addf(pos, "unknown variable %q%s", name, e.fix(name))
		case !e.NamesOnly && e.added <= MaxExpanded:
			if e.added += weight(value); e.added <= MaxExpanded {
				return Text(value)
			}
			e.Errors.Addf(pos, "variables expand past the variable %w of %d MiB", ErrLimit, MaxExpanded>>20)
		}
		known = false
		return match
	})
	return expanded, known
}

func (e *Expander) fix(name string) string {
	names := slices.Collect(maps.Keys(e.Vars))
	if suggest.Closest(name, names) != "" {
		return suggest.Fix(name, names)
	}
	return "; declare it under vars, or write $${ for a literal ${"
}

// weight is about the memory that a value takes as a tree.
func weight(value any) int {
	total := 64
	switch v := value.(type) {
	case string:
		total = len(v)
	case []any:
		for _, item := range v {
			total += 64 + weight(item)
		}
	case map[string]any:
		for key, item := range v {
			total += 64 + len(key) + weight(item)
		}
	}
	return total
}
