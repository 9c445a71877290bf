package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Case is a scenario with one value for each axis of its matrix.
type Case struct {
	File *File
	// ID is the name and the matrix values, by axis name: grow[class=late,size=2].
	ID string
	// Vars are the matrix values and the overrides.
	Vars Vars
}

// Proof is a case that must end as one entry of catches says.
type Proof struct {
	Case
	// Catch has its variables put in, but for ${namespace}. The bound
	// scenario's Catches[Entry] has that too.
	Catch Catch
	Entry int
}

// Flags returns NAME=VALUE for each --var that replays the case.
func (c Case) Flags() []string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		flags = append(flags, name+"="+yamltree.Text(c.Vars[name]))
	}
	return flags
}

// Cases returns each combination of each file's matrix. An override sets a
// variable or pins an axis in the files that declare it; at least one must.
// Beside an error it returns the cases without the overrides that are wrong.
func Cases(files []*File, overrides map[string]string) ([]Case, error) {
	errs := undeclared(files, overrides)
	var cases []Case
	for _, f := range files {
		cases = append(cases, f.cases(f.overridden(overrides, &errs))...)
	}
	return cases, errs.Err()
}

// Proofs returns each catches entry for each value of the axes that it leaves
// open. An entry's own vars win over the overrides.
func Proofs(files []*File, overrides map[string]string) ([]Proof, error) {
	errs := undeclared(files, overrides)
	var proofs []Proof
	for _, f := range files {
		fixed := f.overridden(overrides, &errs)
		for entry, n := range f.catches() {
			own := f.catchVars(n, &errs)
			vars := maps.Clone(fixed)
			maps.Copy(vars, own)
			for _, c := range f.cases(vars) {
				c.Vars = f.derive(n, c, &errs)
				b := newBinder(f, f.resolve(c, "${namespace}", &errs), &errs)
				proofs = append(proofs, Proof{Case: c, Catch: b.catch(n, b.bound), Entry: entry})
			}
		}
	}
	return proofs, errs.Err()
}

func undeclared(files []*File, overrides map[string]string) yamltree.Errors {
	declared := Vars{}
	for _, f := range files {
		maps.Copy(declared, f.names())
	}
	delete(declared, namespaceVar)
	var errs yamltree.Errors
	for name := range overrides {
		if _, ok := declared[name]; !ok {
			errs.Addf(Pos{}, "--var %s: no scenario declares the variable %[1]q%s", name, suggest.Fix(name, slices.Collect(maps.Keys(declared))))
		}
	}
	return errs
}

func (f *File) declares(name string) bool { return f.defaults[name] != nil || f.axes[name] != nil }

func (f *File) overridden(overrides map[string]string, errs *yamltree.Errors) Vars {
	vars := Vars{}
	for name, text := range overrides {
		if !f.declares(name) {
			continue
		}
		value, err := f.parse(name, text)
		switch {
		case err == nil:
			vars[name] = value
		case f.axes[name] != nil:
			errs.Addf(f.at("matrix", name), "--var %s: %w", name, err)
		default:
			errs.Addf(f.at("vars", name), "--var %s: %w", name, err)
		}
	}
	return vars
}

func (f *File) cases(fixed Vars) []Case {
	axes := slices.Sorted(maps.Keys(f.axes))
	combinations := []Vars{fixed}
	for _, axis := range axes {
		if _, pinned := fixed[axis]; pinned {
			continue
		}
		var next []Vars
		for _, combination := range combinations {
			for _, n := range f.axes[axis] {
				vars := maps.Clone(combination)
				vars[axis] = variableValue(n)
				next = append(next, vars)
			}
		}
		combinations = next
	}
	cases := make([]Case, len(combinations))
	for i, vars := range combinations {
		cases[i] = Case{File: f, ID: f.Name, Vars: vars}
		var values []string
		for _, axis := range axes {
			values = append(values, axis+"="+yamltree.Text(vars[axis]))
		}
		if len(values) > 0 {
			cases[i].ID += "[" + strings.Join(values, ",") + "]"
		}
	}
	return cases
}

func (f *File) catches() []*yamltree.Node {
	if n := f.root.Get("catches"); n != nil {
		return n.Items
	}
	return nil
}

func (f *File) checkCatches(errs *yamltree.Errors) {
	for _, n := range f.catches() {
		f.catchVars(n, errs)
	}
}

// derive adds to a case those vars of a catches entry that use other variables.
func (f *File) derive(entry *yamltree.Node, c Case, errs *yamltree.Errors) Vars {
	vars := maps.Clone(c.Vars)
	expander := yamltree.Expander{Vars: f.resolve(c, "", errs), Errors: errs}
	for _, pair := range declarations(entry.Get("vars"), errs) {
		if f.defaults[pair.Key] == nil || len(pair.Value.References()) == 0 {
			continue
		}
		if value, err := f.parse(pair.Key, yamltree.Text(variableValue(expander.Expand(pair.Value)))); err != nil {
			errs.Add(pair.Value.Pos, err)
		} else {
			vars[pair.Key] = value
		}
	}
	return vars
}

// catchVars reads the plain vars of a catches entry as --var would, since that is how it is replayed.
func (f *File) catchVars(entry *yamltree.Node, errs *yamltree.Errors) Vars {
	vars := Vars{}
	for _, pair := range declarations(entry.Get("vars"), errs) {
		text := yamltree.Text(variableValue(pair.Value))
		if !f.declares(pair.Key) {
			errs.Addf(pair.Pos, "unknown variable %q%s", pair.Key, suggest.Fix(pair.Key, slices.Collect(maps.Keys(f.names()))))
		} else if uses := pair.Value.References(); len(uses) > 0 && f.listed(pair.Key, text) == nil {
			if f.axes[pair.Key] != nil || slices.Contains(uses, namespaceVar) {
				errs.Addf(pair.Pos, "a catches entry cannot use ${namespace} in its vars, nor any variable for an axis")
			}
		} else if value, err := f.parse(pair.Key, text); err != nil {
			errs.Add(pair.Value.Pos, err)
		} else {
			vars[pair.Key] = value
		}
	}
	return vars
}
