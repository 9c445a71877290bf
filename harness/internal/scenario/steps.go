package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// stepList reads the steps of a file in the folder dir, with includes spliced.
func (b *binder) stepList(list *yamltree.Node, dir string, e *yamltree.Expander) []Step {
	var steps []Step
	for _, n := range list.Items {
		if b.steps++; b.steps > MaxSteps {
			b.errs.Addf(b.file.at("steps"), "there are more steps than the step %w of %d", yamltree.ErrLimit, MaxSteps)
			break
		}
		if guard := n.Get("if"); guard != nil && e == b.bound && !b.holds(guard) {
			b.step(n, dir, b.unbound)
			continue
		}
		steps = append(steps, b.step(n, dir, e)...)
	}
	return steps
}

func (b *binder) step(n *yamltree.Node, dir string, e *yamltree.Expander) []Step {
	if n.Kind == yamltree.Scalar && slices.Contains(Verbs, n.Text) {
		b.errs.Addf(n.Pos, "a step is a map; write %s: {...}", n.Text)
		return nil
	}
	expanded := *n
	expanded.Pairs = slices.Clone(n.Pairs)
	for i, pair := range n.Pairs {
		e.KeepUnknown = pair.Key == "exec" || pair.Key == "suite" // there, ${HOME} is the shell's
		expanded.Pairs[i].Value = e.Expand(pair.Value)
	}
	e.KeepUnknown = false
	step := Step{Pos: n.Pos, node: &expanded, written: n}
	b.decoder(dir).decode(&expanded, &step, "a step")
	step.If = ""
	if step.Include != "" {
		return b.include(step, e)
	}
	return []Step{step}
}

func (b *binder) include(step Step, e *yamltree.Expander) []Step {
	at, id := step.At("include"), identity(step.Include)
	switch b.includes++; {
	case slices.Contains(b.including, id):
		b.errs.Addf(at, "include cycle: %s is already being included", yamltree.Shorten(step.Include))
		return nil
	case len(b.including) > MaxIncludeDepth:
		b.errs.Addf(at, "includes nest deeper than the include %w of %d levels", yamltree.ErrLimit, MaxIncludeDepth)
		return nil
	case b.includes > MaxIncludes:
		b.errs.Addf(b.file.at("steps"), "there are more includes than the include %w of %d", yamltree.ErrLimit, MaxIncludes)
		return nil
	}
	read, _ := b.file.included.LoadOrStore(step.Include, sync.OnceValues(func() (*yamltree.Node, error) { return readSteps(step.Include) }))
	list, err := read.(func() (*yamltree.Node, error))()
	if e == b.bound || !errors.Is(err, fs.ErrNotExist) { // an if or a skip may be there for that very reason
		b.errs.Add(at, err)
	}
	if list == nil {
		return nil
	}
	b.including = append(b.including, id)
	steps := b.stepList(list, filepath.Dir(step.Include), e)
	b.including = b.including[:len(b.including)-1]
	if len(steps) == 0 || e != b.bound {
		return steps
	}
	for i := range steps {
		steps[i].Disturbs = steps[i].Disturbs || step.Disturbs
	}
	last := &steps[len(steps)-1]
	last.Name, last.Fails = cmp.Or(last.Name, step.Name), cmp.Or(step.Fails, last.Fails)
	return steps
}

// readSteps returns the list of steps in a scenario, in a file with only the
// key steps, or in a file that is only the list.
func readSteps(path string) (*yamltree.Node, error) {
	text, err := yamltree.ReadText(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	name := yamltree.Shorten(path)
	documents, err := parse(name, text)
	if documents == nil && err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s must hold one document with steps, and has %d", name, len(documents))
	}
	var errs yamltree.Errors
	errs.Add(Pos{}, err)
	list := documents[0]
	if list.Kind == yamltree.Map && !isScenario(list) {
		for _, pair := range list.Pairs {
			if !slices.Contains([]string{"steps", "name", "description"}, pair.Key) && !isExtension(pair.Key) {
				errs.Addf(pair.Pos, "unknown key %q in an included file, which gives only its steps", pair.Key)
			}
		}
	}
	if list.Kind == yamltree.Map {
		list = list.Get("steps")
	}
	if list == nil || list.Kind != yamltree.List {
		errs.Addf(documents[0].Pos, "an included file is a list of steps, or has one under the key steps")
		return nil, errs.Err()
	}
	return list, errs.Err()
}

// nameSteps refuses a name that is used twice, and gives each fault one.
func nameSteps(steps []Step, errs *yamltree.Errors) {
	stepNames, faultNames := map[string]Pos{}, map[string]Pos{}
	take := func(taken map[string]Pos, what, name string, at Pos) {
		if first, ok := taken[name]; ok {
			errs.Addf(at, "the %s name %q is already taken by %s", what, name, first)
		} else if name != "" {
			taken[name] = at
		}
	}
	for _, step := range steps {
		take(stepNames, "step", step.Name, step.At("name"))
		if step.Fault != nil {
			take(faultNames, "fault", step.Fault.Name, step.At("fault", "name"))
		}
	}
	counts := map[string]int{}
	for _, step := range steps {
		if step.Fault == nil || step.Fault.Name != "" {
			continue
		}
		base := cmp.Or(append(append([]string{step.Name}, written(step.node.Get("fault"), faultKinds...)...), "fault")...)
		for step.Fault.Name = base; faultNames[step.Fault.Name] != (Pos{}); {
			counts[base]++
			step.Fault.Name = fmt.Sprintf("%s-%d", base, counts[base]+1)
		}
		faultNames[step.Fault.Name] = step.Pos
	}
}
