package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// namespaceVar is the one variable that a run sets, and no file.
const namespaceVar = "namespace"

// declare reads the keys vars and matrix.
func (f *File) declare(errs *yamltree.Errors) {
	f.defaults, f.axes = map[string]*yamltree.Node{}, map[string][]*yamltree.Node{}
	for _, pair := range declarations(f.root.Get("vars"), errs) {
		f.defaults[pair.Key] = pair.Value
	}
	size := 1
	for _, pair := range declarations(f.root.Get("matrix"), errs) {
		if f.defaults[pair.Key] != nil {
			errs.Addf(pair.Pos, "%q is both under vars and an axis of the matrix; keep one", pair.Key)
		}
		values := pair.Value.Items
		if len(values) == 0 {
			errs.Addf(pair.Pos, "the axis %q needs a list of at least one value", pair.Key)
			values = []*yamltree.Node{pair.Value}
		}
		if size *= len(values); size > MaxMatrix {
			errs.Addf(f.at("matrix"), "the matrix has more combinations than the matrix %w of %d", yamltree.ErrLimit, MaxMatrix)
			values, size = values[:1], MaxMatrix
		}
		seen := map[string]bool{}
		for _, value := range values {
			text := yamltree.Text(variableValue(value))
			if seen[text] {
				errs.Addf(value.Pos, "the axis %q lists %q twice", pair.Key, text)
			}
			seen[text] = true
		}
		f.axes[pair.Key] = values
	}
	f.resolve(Case{File: f}, "", errs)
}

func declarations(n *yamltree.Node, errs *yamltree.Errors) []yamltree.Pair {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Pairs), func(pair yamltree.Pair) bool {
		switch {
		case pair.Key == namespaceVar:
			errs.Addf(pair.Pos, "each run sets ${namespace} itself; give this variable another name")
		case pair.Key == "" || strings.ContainsAny(pair.Key, "${}=,[] \t\n"):
			errs.Addf(pair.Pos, "%q cannot name a variable; use letters, digits and _", pair.Key)
		default:
			return false
		}
		return true
	})
}

// names has every variable, without a value.
func (f *File) names() Vars {
	names := Vars{namespaceVar: nil}
	for name := range f.defaults {
		names[name] = nil
	}
	for name := range f.axes {
		names[name] = nil
	}
	return names
}

// variableValue takes a variable that is left blank for empty text.
func variableValue(n *yamltree.Node) Value {
	if n.Kind == yamltree.Null || n.Kind == yamltree.Unknown {
		return ""
	}
	return n.Value(yamltree.Verbatim)
}

// resolve gives every variable its value. What the file declares may use other
// variables; what comes from outside is taken as it is.
func (f *File) resolve(c Case, namespace string, errs *yamltree.Errors) Vars {
	vars, pending := f.names(), maps.Clone(f.defaults)
	for name, values := range f.axes {
		pending[name] = values[0]
	}
	for name, value := range c.Vars {
		if listed := f.listed(name, yamltree.Text(value)); listed != nil {
			pending[name] = listed
		} else {
			vars[name] = value
			delete(pending, name)
		}
	}
	vars[namespaceVar] = namespace
	expander := yamltree.Expander{Vars: vars, Errors: errs}
	open := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		n := pending[name]
		if n == nil {
			return
		}
		if open[name] {
			errs.Addf(n.Pos, "the variable %q needs its own value", name)
			return
		}
		open[name] = true
		for _, needed := range n.References() {
			visit(needed)
		}
		vars[name] = variableValue(expander.Expand(n))
		delete(pending, name)
	}
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		visit(name)
	}
	return vars
}

// listed returns the value of an axis that reads as text, or nil.
func (f *File) listed(axis, text string) *yamltree.Node {
	for _, n := range f.axes[axis] {
		if yamltree.Text(variableValue(n)) == text {
			return n
		}
	}
	return nil
}

// parse reads text as a value of the variable's declared type. An axis has the
// types of its values, and text fits only after the others have been tried.
func (f *File) parse(name, text string) (Value, error) {
	if listed := f.listed(name, text); listed != nil {
		return variableValue(listed), nil
	}
	declared := f.axes[name]
	if declared == nil {
		declared = []*yamltree.Node{f.defaults[name]}
	}
	var types []string
	for _, n := range declared {
		types = append(types, f.typeOf(name, n))
	}
	if documents, err := yamltree.Parse("", []byte(text)); err == nil && len(documents) == 1 {
		value := variableValue(documents[0])
		if t := typeName(value); t != aText && slices.Contains(types, t) || t == aWhole && slices.Contains(types, aNumber) {
			return value, nil
		}
	}
	if slices.Contains(types, aText) {
		return text, nil
	}
	return nil, fmt.Errorf("%q is not %s, as %s is declared to be", text, types[0], name)
}

// typeOf sees through a value that is another variable.
func (f *File) typeOf(name string, n *yamltree.Node) string {
	value := variableValue(n)
	if len(n.References()) == 0 {
		return typeName(value)
	}
	c := Case{File: f}
	if f.axes[name] != nil {
		c.Vars = Vars{name: value}
	}
	return typeName(f.resolve(c, "", &yamltree.Errors{})[name])
}

const aText, aWhole, aNumber = "text", "a whole number", "a number"

func typeName(value Value) string {
	switch value.(type) {
	case bool:
		return "true or false"
	case int64:
		return aWhole
	case float64, json.Number:
		return aNumber
	case []any:
		return "a list"
	case Object:
		return "a map"
	default:
		return aText
	}
}

// Plain returns the variables as JSON data, for an expression to read.
func (v Vars) Plain() Object {
	return yamltree.From(Object(v), Pos{}).Value(yamltree.Core).(Object)
}
