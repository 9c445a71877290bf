package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// decoder fills the types from a tree whose variables are put in. It goes on
// after a mistake, so that one pass finds them all.
type decoder struct {
	errs *yamltree.Errors
	// dir is the absolute folder of the file that is being read.
	dir string
	// vars has at least the names of the variables.
	vars Vars
}

// A shorthand can be written as the bare value of one of its keys.
type shorthand interface {
	shortKey() string
}

// A finisher checks what concerns several keys, and fills in defaults.
type finisher interface {
	finish(d *decoder, n *yamltree.Node, key string)
}

func (d *decoder) decode(n *yamltree.Node, into any, key string) {
	d.value(n, reflect.ValueOf(into).Elem(), field{key: key})
}

func (d *decoder) value(n *yamltree.Node, v reflect.Value, f field) {
	switch {
	case n.Kind == yamltree.Unknown:
	case v.Type() == applyType:
		d.apply(n, v.Addr().Interface().(*Apply), f.key)
	case v.Type() == objectType:
		d.object(n, v, f)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(n, v.Elem(), f)
	case v.Kind() == reflect.Interface:
		v.Set(reflect.ValueOf(variableValue(n)))
	case v.Kind() == reflect.Struct:
		d.structure(n, v, f.key)
	case v.Kind() == reflect.Map:
		d.mapping(n, v, f)
	case v.Kind() == reflect.Slice:
		d.list(n, v, f)
	default:
		d.scalar(n, v, f)
	}
}

// has reports whether n is of that kind, or is left blank, which is an empty one.
func (d *decoder) has(kind yamltree.Kind, n *yamltree.Node, key string) bool {
	switch {
	case n.Kind == kind || n.Kind == yamltree.Null:
		return true
	case kind == yamltree.List && n.Kind == yamltree.Scalar && slices.Contains([]string{"run", "command"}, key):
		d.errs.Addf(n.Pos, "%s must be a list of arguments, as there is no shell; write [%s]", key, strings.Join(strings.Fields(n.Text), ", "))
	case kind == yamltree.List:
		d.errs.Addf(n.Pos, `%s must be a list, not %s; put it in [...], or begin each item with "- "`, key, n.Describe())
	default:
		d.errs.Addf(n.Pos, "%s must be a map, not %s", key, n.Describe())
	}
	return false
}

func (d *decoder) structure(n *yamltree.Node, v reflect.Value, key string) {
	if short, ok := v.Addr().Interface().(shorthand); ok && (n.Kind == yamltree.Scalar || n.Kind == yamltree.List && short.shortKey() == "command") {
		n = &yamltree.Node{Kind: yamltree.Map, Pos: n.Pos, Pairs: []yamltree.Pair{{Key: short.shortKey(), Pos: n.Pos, Value: n}}}
	}
	if !d.has(yamltree.Map, n, key) {
		return
	}
	fields := fieldsOf(v.Type())
	// A misspelt key counts as the one that was meant, so that it is one error.
	meant := &yamltree.Node{Kind: yamltree.Map, Pos: n.Pos}
	understood := true
	for _, pair := range n.Pairs {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == pair.Key })
		if i >= 0 {
			d.value(pair.Value, v.FieldByIndex(fields[i].index), fields[i])
		} else {
			keys := keysOf(v.Type())
			d.errs.Addf(pair.Pos, "unknown key %q in %s%s", pair.Key, key, keyFix(pair.Key, keys))
			pair.Key, pair.Value = suggest.Closest(pair.Key, keys), &yamltree.Node{Kind: yamltree.Unknown, Pos: pair.Pos}
			understood = understood && pair.Key != ""
		}
		meant.Pairs = append(meant.Pairs, pair)
	}
	if !understood {
		return
	}
	for _, f := range fields {
		if f.required {
			d.require(meant, key, f.key)
		}
	}
	if whole, ok := v.Addr().Interface().(finisher); ok {
		whole.finish(d, meant, key)
	}
}

func keyFix(key string, keys []string) string {
	if slices.Contains([]string{"name", "if", "fails", "disturbs"}, key) {
		return "; if it is the step's, put it beside the verb, not under it"
	}
	return suggest.Fix(key, keys)
}

func (d *decoder) mapping(n *yamltree.Node, v reflect.Value, f field) {
	if !d.has(yamltree.Map, n, f.key) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, pair := range n.Pairs {
		element := reflect.New(v.Type().Elem()).Elem()
		d.value(pair.Value, element, field{key: f.key + "." + pair.Key, tag: f.tag})
		v.SetMapIndex(reflect.ValueOf(pair.Key), element)
	}
}

func (d *decoder) list(n *yamltree.Node, v reflect.Value, f field) {
	if !d.has(yamltree.List, n, f.key) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		if f.tag.Get("is") == "path" && item.Kind == yamltree.Scalar && item.Text == "" {
			d.errs.Addf(item.Pos, "a path in %s is empty", f.key)
		}
		d.value(item, v.Index(i), f)
	}
}

func (d *decoder) object(n *yamltree.Node, v reflect.Value, f field) {
	dialect := yamltree.Core
	if f.tag.Get("is") == "values" {
		dialect = yamltree.Kubectl // to a chart, the text "no" would be true
	}
	if d.has(yamltree.Map, n, f.key) && n.Kind == yamltree.Map {
		v.Set(reflect.ValueOf(n.Value(dialect)))
	}
}

func (d *decoder) apply(n *yamltree.Node, a *Apply, key string) {
	switch n.Kind {
	case yamltree.Scalar:
		a.Path = d.path(n.Text)
	case yamltree.Map:
		a.Inline, a.node = n.Value(yamltree.Core).(Object), n
	case yamltree.List:
		d.errs.Addf(n.Pos, "%s takes one path or one object, not a list; use a step for each, or an object of kind List", key)
	}
}
