package yamltree

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"

	"gopkg.in/yaml.v3"
)

func eachYAML(name string, text []byte, slips *Errors, visit func(*Node)) error {
	if err := checkDocuments(name, text); err != nil {
		return err
	}
	b := builder{file: name, anchors: map[string]*subtree{}, errs: slips}
	lastGood := 1
	for document, err := range decode(bytes.NewReader(text)) {
		if err != nil {
			return syntaxError(name, text, lastGood, err)
		}
		lastGood = document.Line
		tree, err := b.build(document.Content[0], 0)
		if err != nil {
			return err
		}
		if tree.node.Kind != Null {
			visit(tree.node)
		}
	}
	return nil
}

// decode yields the library's documents, up to the first error.
func decode(text io.Reader) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for decoder := yaml.NewDecoder(text); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) || !yield(&document, err) || err != nil {
				return
			}
		}
	}
}

// subtree is a node with the measures it would have if its aliases were written out.
type subtree struct {
	node         *Node
	size, height int
}

func (s *subtree) include(child subtree) {
	s.size += child.size
	s.height = max(s.height, child.height+1)
}

type builder struct {
	file    string
	anchors map[string]*subtree // without a node while it is being built
	aliased int
	errs    *Errors
}

func (b *builder) pos(n *yaml.Node) Pos { return Pos{File: b.file, Line: n.Line, Column: n.Column} }

// build takes n apart, so that the two trees are not in memory together.
func (b *builder) build(n *yaml.Node, depth int) (tree subtree, err error) {
	if depth > MaxDepth {
		return tree, tooDeep(b.pos(n))
	}
	if n.Anchor != "" {
		anchored := &subtree{}
		b.anchors[n.Anchor] = anchored
		defer func() { *anchored = tree }()
	}
	switch n.Kind {
	case yaml.AliasNode:
		return b.alias(n, depth)
	case yaml.MappingNode:
		tree, err = b.mapping(n, depth)
	case yaml.SequenceNode:
		tree, err = b.list(n, depth)
	default:
		tree = subtree{node: b.scalar(n), size: 1 + len(n.Value)/256}
	}
	n.Content = nil
	return tree, err
}

func (b *builder) alias(n *yaml.Node, depth int) (subtree, error) {
	target := b.anchors[n.Value]
	if target.node == nil {
		return subtree{}, Errorf(b.pos(n), "the alias *%s is inside its own anchor", n.Value)
	}
	if b.aliased += target.size; b.aliased > MaxAliased {
		return subtree{}, Errorf(b.pos(n), "aliases expand past the alias %w of %d values", ErrLimit, MaxAliased)
	}
	if depth+target.height > MaxDepth {
		return subtree{}, tooDeep(b.pos(n))
	}
	return *target, nil
}

func (b *builder) list(n *yaml.Node, depth int) (subtree, error) {
	tree := subtree{node: &Node{Kind: List, Pos: b.pos(n), Items: make([]*Node, 0, len(n.Content))}, size: 1}
	for i, item := range n.Content {
		n.Content[i] = nil
		child, err := b.build(item, depth+1)
		if err != nil {
			return tree, err
		}
		tree.node.Items = append(tree.node.Items, child.node)
		tree.include(child)
	}
	return tree, nil
}

func (b *builder) mapping(n *yaml.Node, depth int) (subtree, error) {
	tree := subtree{node: &Node{Kind: Map, Pos: b.pos(n), Pairs: make([]Pair, 0, len(n.Content)/2)}, size: 1}
	seen := keys{}
	var merged []Pair
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, err := b.build(n.Content[i], depth+1)
		if err != nil {
			return tree, err
		}
		value, err := b.build(n.Content[i+1], depth+1)
		if err != nil {
			return tree, err
		}
		tree.size += key.size
		tree.include(value)
		switch pos := b.pos(n.Content[i]); {
		case n.Content[i].Tag == "!!merge":
			merged = append(merged, b.merged(value.node, pos)...)
		case key.node.Kind == Map || key.node.Kind == List:
			b.errs.Addf(pos, "a key must be text, not %s; if this is a template, render it first", key.node.Describe())
		case seen.add(key.node.Text, pos, b.errs):
			tree.node.Pairs = append(tree.node.Pairs, Pair{Key: key.node.Text, Pos: pos, Value: value.node})
		}
		clear(n.Content[i : i+2])
	}
	for _, pair := range merged {
		if _, ok := seen[pair.Key]; !ok {
			seen[pair.Key] = pair.Pos.Line
			tree.node.Pairs = append(tree.node.Pairs, pair)
		}
	}
	return tree, nil
}

// merged returns what a merge key brings, the pairs that win first.
func (b *builder) merged(value *Node, pos Pos) []Pair {
	sources := []*Node{value}
	if value.Kind == List {
		sources = value.Items
	}
	var pairs []Pair
	for _, source := range sources {
		if source.Kind != Map {
			b.errs.Addf(pos, "<< merges a map or a list of maps, not %s", source.Describe())
		}
		pairs = append(pairs, source.Pairs...)
	}
	return pairs
}

func (b *builder) scalar(n *yaml.Node) *Node {
	node := &Node{Kind: Scalar, Pos: b.pos(n), Text: n.Value, plain: n.Style == 0}
	switch n.ShortTag() {
	case "!!null":
		node.Kind = Null
	case "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if err := n.Decode(&value); err != nil {
			b.errs.Addf(node.Pos, "%s is not a valid %s", node.Describe(), n.ShortTag())
		}
		switch v := value.(type) {
		case int:
			node.value = int64(v)
		case uint64:
			node.value = float64(v)
		case float64:
			if !math.IsInf(v, 0) && !math.IsNaN(v) { // JSON has neither, so they stay text
				node.value = v
			}
		case bool, int64, string:
			node.value = v
		}
	case "!!str", "!!timestamp", "!!merge":
	default:
		// Otherwise `if: !vars.quick` would read as a tag on nothing.
		b.errs.Addf(node.Pos, "unknown YAML tag %s; put text that begins with ! in quotes", n.Tag)
	}
	return node
}
