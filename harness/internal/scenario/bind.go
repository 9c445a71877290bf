package scenario

import (
	"reflect"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/expression"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Setting is what a run adds to a case.
type Setting struct {
	Namespace, Backend string
	Offline            bool
	// Kubernetes is the minor version, such as 24, or 0 if it is not known.
	Kubernetes int
}

// Bind returns the scenario as one run sees it. A run that is skipped binds
// whatever its variables lack, and has no steps. Beside an error it returns
// what it could read, for further checks only.
func (c Case) Bind(setting Setting) (*Scenario, error) {
	var errs yamltree.Errors
	vars := c.File.resolve(c, setting.Namespace, &errs)
	b := newBinder(c.File, vars, &errs)
	b.input = Object{"vars": vars.Plain(), "backend": setting.Backend, "offline": setting.Offline}
	skips := b.skips()
	if len(skips) > 0 {
		b = newBinder(c.File, vars, &yamltree.Errors{})
	}
	s := b.scenario(b.bound)
	s.Vars, s.Skip = vars, skips
	if len(skips) > 0 {
		s.Steps = nil
	}
	nameSteps(s.Steps, &errs)
	return s, errs.Err()
}

// binder reads a file with its variables bound to values, or unbound, to check
// what no value can fix: all of a file when it is loaded, and later the steps
// that an if leaves out.
type binder struct {
	file           *File
	errs           *yamltree.Errors
	bound, unbound *yamltree.Expander
	input          Object // of if and skip

	including       []string
	includes, steps int
}

func newBinder(f *File, vars Vars, errs *yamltree.Errors) *binder {
	return &binder{
		file: f, errs: errs, including: []string{identity(f.Path)},
		bound:   &yamltree.Expander{Vars: vars, Errors: errs},
		unbound: &yamltree.Expander{Vars: vars, Errors: errs, NamesOnly: true},
	}
}

func (b *binder) decoder(dir string) *decoder {
	return &decoder{errs: b.errs, dir: dir, vars: b.bound.Vars}
}

func (b *binder) scenario(e *yamltree.Expander) *Scenario {
	root := b.file.root
	s := &Scenario{Timeout: DefaultTimeout, Quiet: DefaultQuiet, Pos: root.Pos, node: root}
	top := &yamltree.Node{Kind: yamltree.Map, Pos: root.Pos}
	for _, pair := range root.Pairs {
		switch {
		case isExtension(pair.Key):
			continue
		case pair.Key == "vars" || pair.Key == "matrix":
			b.unbound.Expand(pair.Value)
		case pair.Key == "steps" && len(pair.Value.Items) > 0:
			s.Steps = b.stepList(pair.Value, b.file.dir, e)
			pair.Value = &yamltree.Node{Kind: yamltree.Unknown}
		case pair.Key == "catches" && len(pair.Value.Items) > 0:
			for _, entry := range pair.Value.Items {
				s.Catches = append(s.Catches, b.catch(entry, e))
			}
			continue
		case pair.Key != "steps" && pair.Key != "catches":
			pair.Value = e.Expand(pair.Value)
		}
		top.Pairs = append(top.Pairs, pair)
	}
	b.decoder(b.file.dir).decode(top, s, "a scenario")
	return s
}

func (b *binder) catch(n *yamltree.Node, e *yamltree.Expander) Catch {
	var c Catch
	b.decoder(b.file.dir).decode(e.Expand(n), &c, "catches")
	c.Vars = b.file.catchVars(n, b.errs)
	return c
}

func (b *binder) skips() []Skip {
	n := b.file.root.Get("skip")
	if n == nil {
		return nil
	}
	var skips []Skip
	for _, item := range n.Items {
		var skip Skip
		b.decoder(b.file.dir).decode(b.bound.Expand(item), &skip, "skip")
		if skip.If != "" && b.holds(item.Get("if")) {
			skips = append(skips, skip)
		}
	}
	return skips
}

// holds evaluates an if.
func (b *binder) holds(guard *yamltree.Node) bool {
	var source string
	errs := len(*b.errs)
	b.decoder(b.file.dir).value(b.bound.Expand(guard), reflect.ValueOf(&source).Elem(), field{key: "if", tag: `is:"guard"`})
	if len(*b.errs) > errs || b.input == nil {
		return false
	}
	program, err := expression.CompileBool(source, GuardNames...)
	holds := false
	if err == nil {
		holds, err = program.Holds(b.input)
	}
	if err != nil {
		b.errs.Addf(guard.Pos, "if: %w", err)
	}
	return holds
}

// isExtension reports whether a top-level key is the user's own, a place for anchors.
func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }
