package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Marshal writes a bound scenario as a file that runs from the folder dir. Its
// paths are relative to dir, and its namespace is ${namespace} again. It keeps
// the variables, which its manifests may use, but no matrix, skip or catches.
func (s *Scenario) Marshal(dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	plain := *s
	plain.Seatrial, plain.Matrix, plain.Skip, plain.Catches = Version, nil, nil, nil
	plain.Vars = maps.Clone(s.Vars)
	delete(plain.Vars, namespaceVar)
	if len(plain.Vars) == 0 {
		plain.Vars = nil
	}
	namespace, _ := s.Vars[namespaceVar].(string)
	root := encoder{dir: dir, namespace: namespace}.value(reflect.ValueOf(plain), field{})
	root.Content[3] = text(s.Name) // the one value that takes no variables

	var out bytes.Buffer
	writer := yaml.NewEncoder(&out)
	writer.SetIndent(2)
	if err := writer.Encode(root); err != nil {
		return nil, fmt.Errorf("scenario %s: %w", s.Name, err)
	}
	if err := writer.Close(); err != nil {
		return nil, fmt.Errorf("scenario %s: %w", s.Name, err)
	}
	return out.Bytes(), nil
}

type encoder struct{ dir, namespace string }

func (e encoder) value(v reflect.Value, f field) *yaml.Node {
	switch {
	case !v.IsValid():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return e.value(v.Elem(), f)
	case v.Type() == applyType:
		if apply := v.Interface().(Apply); apply.Path != "" {
			return e.path(apply.Path)
		}
		return e.value(v.FieldByName("Inline"), f)
	case v.Type() == durationType, v.Type() == reflect.TypeFor[json.Number]():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v.Interface())}
	case v.Kind() == reflect.Struct:
		return e.structure(v)
	case v.Kind() == reflect.Map:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			n.Content = append(n.Content, e.text(key.String()), e.value(v.MapIndex(key), field{tag: f.tag}))
		}
		return n
	case v.Kind() == reflect.Slice:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v.Seq2() {
			n.Content = append(n.Content, e.value(item, f))
		}
		return n
	case v.Kind() != reflect.String:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: yamltree.Text(v.Interface())}
	case f.tag.Get("is") == "path":
		return e.path(v.String())
	default:
		return e.text(v.String())
	}
}

func (e encoder) structure(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fieldsOf(v.Type()) {
		// A quiet of zero is a choice: its default is not.
		if value := v.FieldByIndex(f.index); f.required || !value.IsZero() || f.key == "quiet" {
			n.Content = append(n.Content, text(f.key), e.value(value, f))
		}
	}
	return n
}

func (e encoder) path(path string) *yaml.Node {
	if rel, err := filepath.Rel(e.dir, path); err == nil {
		path = filepath.ToSlash(rel)
	}
	return text(yamltree.Escape(path))
}

func (e encoder) text(s string) *yaml.Node {
	s = yamltree.Escape(s)
	if e.namespace != "" {
		s = strings.ReplaceAll(s, e.namespace, "${"+namespaceVar+"}")
	}
	return text(s)
}

// text is a node that reads back as the string s in every dialect.
func text(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if yamltree.IsOldBoolean(s) || s == "<<" || strings.ContainsAny(s, "\n\t") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
