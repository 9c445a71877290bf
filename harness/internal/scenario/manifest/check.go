package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Check names each field that an API server would refuse for its name or its
// type. Without a cluster that is known for all of a built-in kind, and for the
// metadata of any other.
func (d Document) Check() error { return d.CheckOn(0) }

// CheckOn is Check that also refuses a built-in kind that a version does not serve.
func (d Document) CheckOn(version Version) error {
	var errs yamltree.Errors
	c, gvk := checker{d, version, &errs}, d.Object.GroupVersionKind()
	if t := gotype.Of(gvk); t != nil {
		errs.Add(d.At("apiVersion"), version.serves(gvk, t))
		c.check(d.Object.Object, t, nil)
	} else if kinds := gotype.Kinds(gvk.GroupVersion()); suggest.Closest(gvk.Kind, kinds) != "" {
		errs.Addf(d.At("kind"), "%s has no kind %q%s", gvk.GroupVersion(), gvk.Kind, suggest.Fix(gvk.Kind, kinds))
	} else {
		c.check(d.Object.Object["metadata"], reflect.TypeFor[metav1.ObjectMeta](), []string{"metadata"})
	}
	if len(errs) == 0 && d.Object.GetName() == "" && d.Object.GetGenerateName() == "" {
		errs.Addf(d.At("metadata"), "this %s has no metadata.name", d.Object.GetKind())
	}
	return errs.Err()
}

// Decode fills into, a pointer to the object's Go type, as strictly as Check.
func (d Document) Decode(into any) error {
	var errs yamltree.Errors
	checker{d, 0, &errs}.check(d.Object.Object, reflect.TypeOf(into).Elem(), nil)
	if len(errs) == 0 {
		errs.Add(d.Pos, convert(d.Object.Object, into))
	}
	return errs.Err()
}

// checker compares a document with a Go type.
type checker struct {
	Document
	version Version
	errs    *yamltree.Errors
}

func (c checker) check(value any, t reflect.Type, path []string) {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch t = gotype.Bare(t); {
	case value == nil:
	case gotype.Opaque(t):
		c.checkLeaf(value, t, path)
	case isObject && t.Kind() == reflect.Struct:
		fields := gotype.Fields(t)
		for key, child := range object {
			if fields[key] != nil {
				c.check(child, fields[key], append(path, key))
				continue
			}
			if c.version.stillHas(t, key) {
				continue
			}
			c.errs.Addf(c.At(append(path, key)...), "unknown field %q in %s%s",
				dotted(append(path, key)), c.name(), suggest.Fix(key, slices.Collect(maps.Keys(fields))))
		}
	case isObject && t.Kind() == reflect.Map:
		for key, child := range object {
			c.check(child, t.Elem(), append(path, key))
		}
	case isList && t.Kind() == reflect.Slice:
		for i, child := range list {
			c.check(child, t.Elem(), append(path, strconv.Itoa(i)))
		}
	default:
		c.checkLeaf(value, t, path)
	}
}

// checkLeaf never prints the value, which may be a Secret's.
func (c checker) checkLeaf(value any, t reflect.Type, path []string) {
	if _, isText := value.(string); isText && t.Kind() == reflect.String {
		return
	}
	err := convert(value, reflect.New(t).Interface())
	if err == nil {
		return
	}
	problem := "is not valid: " + err.Error()
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		found, _, _ := strings.Cut(mistyped.Value, " ")
		problem = fmt.Sprintf("must be %s, not %s", kindNames[mistyped.Type.Kind()], jsonNames[found])
		if mistyped.Type.Kind() == reflect.String && (found == "number" || found == "bool") {
			problem += "; put it in quotes, or give its variable a value in quotes"
		}
	}
	c.errs.Addf(c.At(path...), "%s in %s %s", dotted(path), c.name(), problem)
}

var (
	jsonNames = map[string]string{"string": "text", "number": "this number", "bool": "true or false", "array": "a list", "object": "a map"}
	kindNames = map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map",
		reflect.Int: "a whole number", reflect.Int32: "a whole number", reflect.Int64: "a whole number", reflect.Float64: "a number",
		reflect.Uint16: "a whole number", reflect.Uint32: "a whole number", reflect.Uint64: "a whole number", reflect.Uint: "a whole number",
	}
)

func convert(value, into any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func (d Document) name() string {
	return strings.TrimSuffix(d.Object.GetKind()+"/"+d.Object.GetName(), "/")
}

func dotted(path []string) string {
	var text strings.Builder
	for _, key := range path {
		if _, err := strconv.Atoi(key); err == nil {
			text.WriteString("[" + key + "]")
		} else {
			text.WriteString("." + key)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
