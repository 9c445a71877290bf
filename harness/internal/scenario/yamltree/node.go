// Package yamltree reads YAML and JSON into trees that remember where each
// value stands, with aliases and merge keys resolved, and puts variables in.
package yamltree

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
	// Unknown stands for a value that needs a variable which is not at hand.
	Unknown
)

// Node is a value and its place. Nodes are shared, so they are never changed.
type Node struct {
	Kind  Kind
	plain bool // written without quotes or a tag
	Pos   Pos
	// Text is a scalar as it was written.
	Text  string
	Items []*Node
	Pairs []Pair

	value any // of a scalar: a string, bool, int64 or float64, or nil for Text
}

// Pair is one entry of a map. Pos is the place of its key.
type Pair struct {
	Key   string
	Pos   Pos
	Value *Node
}

// Get returns the value of key, or nil. A nil node has no keys.
func (n *Node) Get(key string) *Node { return n.pair(key).Value }

func (n *Node) pair(key string) Pair {
	if n != nil {
		for _, pair := range n.Pairs {
			if pair.Key == key {
				return pair
			}
		}
	}
	return Pair{}
}

// At follows keys and list indexes as far as they lead. It returns the place of
// the last one that it found, and how many it found.
func (n *Node) At(path ...string) (Pos, int) {
	pos := n.Pos
	for depth, key := range path {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Items) {
			n, pos = n.Items[i], n.Items[i].Pos
		} else if pair := n.pair(key); pair.Value != nil {
			n, pos = pair.Value, pair.Pos
		} else {
			return pos, depth
		}
	}
	return pos, len(path)
}

// Describe names the node's value in a message.
func (n *Node) Describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	default:
		return fmt.Sprintf("%.60q", n.Text)
	}
}

// Dialect is a way to read scalars that have no quotes.
type Dialect int

// The dialects.
const (
	// Core is YAML 1.2, in which only true and false are booleans.
	Core Dialect = iota
	// Kubectl is YAML 1.1 as kubectl and Helm read it: so are yes, no, on and off.
	Kubectl
	// Verbatim is Core, but keeps a number such as 1.10 as a json.Number.
	Verbatim
)

var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// Value returns the node as JSON data, with whole numbers as int64.
func (n *Node) Value(dialect Dialect) any {
	switch n.Kind {
	case Scalar:
		return n.scalar(dialect)
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value(dialect)
		}
		return list
	case Map:
		object := make(map[string]any, len(n.Pairs))
		for _, pair := range n.Pairs {
			object[pair.Key] = pair.Value.Value(dialect)
		}
		return object
	default:
		return nil
	}
}

func (n *Node) scalar(dialect Dialect) any {
	if b, ok := oldBooleans[n.Text]; ok && n.plain && dialect == Kubectl {
		return b
	}
	f, ok := n.value.(float64)
	switch {
	case n.value == nil:
		return n.Text
	case ok && dialect == Verbatim && Text(f) != n.Text && json.Valid([]byte(n.Text)):
		return json.Number(n.Text)
	case ok && f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return int64(f)
	default:
		return n.value
	}
}

// From returns the tree of JSON data, all of it placed at pos.
func From(value any, pos Pos) *Node {
	n := &Node{Kind: Scalar, Pos: pos}
	switch v := value.(type) {
	case nil:
		n.Kind = Null
	case []any:
		n.Kind = List
		for _, item := range v {
			n.Items = append(n.Items, From(item, pos))
		}
	case map[string]any:
		n.Kind = Map
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Pairs = append(n.Pairs, Pair{Key: key, Pos: pos, Value: From(v[key], pos)})
		}
	case json.Number:
		n.Text, n.value = v.String(), v.String()
		if i, err := v.Int64(); err == nil {
			n.value = i
		} else if f, err := v.Float64(); err == nil {
			n.value = f
		}
	case int:
		n.Text, n.value = Text(v), int64(v)
	default:
		n.Text, n.value = Text(v), v
	}
	return n
}

// Text is a value as it reads inside other text: a string as it is, and
// anything else as JSON.
func Text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// IsOldBoolean reports whether text needs quotes to stay text in the Kubectl dialect.
func IsOldBoolean(text string) bool {
	_, ok := oldBooleans[text]
	return ok
}
