package credential

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// namedFiles is how far to look for a value: the scenario, what it includes, and what that does.
const namedFiles = 2

// Export makes the scenarios that are derived from one case fit to be saved. Each
// credential becomes a variable with a stand-in for its default, so that the file
// runs as it is wherever any value will do.
type Export struct {
	// Sources give the variables their true values.
	Sources []Source

	credentials *redact.Set
	literals    literals
	// variables has the name for each text, and defaults the stand-in for each name.
	variables map[string]string
	defaults  map[string]string
	standIns  []string
}

// NewExport takes a case, its bound scenario, and the credentials that a run of it has learnt.
func NewExport(c scenario.Case, bound *scenario.Scenario, credentials *redact.Set) (*Export, error) {
	e := &Export{credentials: credentials, literals: literalsOf(c.File.Path, namedFiles), variables: map[string]string{}, defaults: map[string]string{}}
	shown := Shown(scenario.Case{Vars: bound.Vars}, credentials)
	for _, name := range slices.Sorted(maps.Keys(bound.Vars)) {
		if text, isText := bound.Vars[name].(string); isText && shown[name] != text {
			_, given := c.Vars[name]
			e.declare(name, text, given)
		}
	}
	// The whole scenario decides the variables, so one command serves whatever is derived from it.
	whole, err := bound.Marshal(".")
	if err == nil {
		_, err = e.Scenario(whole)
	}
	return e, err
}

// declare makes a variable of text. If it has no source, a replay asks for it only if it is needed.
func (e *Export) declare(name, text string, needed bool) {
	if e.variables[text] == "" {
		e.variables[text] = name
	}
	e.defaults[name] = e.standIn(text)
	if source, found := e.literals.sourceOf(name, text); found || needed {
		e.Sources = append(e.Sources, source)
	}
}

func (e *Export) reference(text string) string {
	if e.variables[text] == "" {
		e.declare(fmt.Sprint("credential", len(e.defaults)+1), text, false)
	}
	return "${" + e.variables[text] + "}"
}

// standIn keeps what is around a credential, and its base64.
func (e *Export) standIn(text string) string {
	numbered := func(found string) string {
		if !slices.Contains(e.standIns, found) {
			e.standIns = append(e.standIns, found)
		}
		return fmt.Sprint("stand-in-", slices.Index(e.standIns, found)+1)
	}
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
		if clean := e.credentials.Replace(string(plain), numbered); clean != string(plain) {
			return base64.StdEncoding.EncodeToString([]byte(clean))
		}
	}
	if clean := e.credentials.Replace(text, numbered); clean != text {
		return clean
	}
	return numbered(text)
}

// Scenario returns the text of a scenario file without credentials.
func (e *Export) Scenario(text []byte) ([]byte, error) {
	var document yaml.Node
	var fields scenario.Object
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if err := document.Decode(&fields); err != nil {
		return nil, err
	}
	root, changed := document.Content[0], false
	clean := e.credentials.ReplaceIn(fields, func(found string) string {
		changed = true
		return mark + found + mark
	})
	if !changed && len(e.defaults) == 0 {
		return text, nil
	}
	vars := entry(root, "vars")
	for name := range e.defaults {
		*entry(vars, name) = yaml.Node{} // not to refer to itself
	}
	e.refer(root, clean)
	for _, name := range slices.Sorted(maps.Keys(e.defaults)) {
		*entry(vars, name) = yaml.Node{
			Kind: yaml.ScalarNode, Tag: "!!str", Value: yamltree.Escape(e.defaults[name]), LineComment: "stands in for a credential",
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// mark is on both sides of a credential. YAML cannot hold it unescaped.
const mark = "\x00\x1f"

// refer puts variables into n where marked, which is n's value, has marks.
func (e *Export) refer(n *yaml.Node, marked any) {
	switch marked := marked.(type) {
	case string:
		if n.Kind != yaml.ScalarNode || !strings.Contains(marked, mark) {
			return
		}
		parts := strings.Split(marked, mark)
		if _, spelt := e.literals[n.Value]; spelt {
			parts = []string{"", n.Value}
		}
		for i := 1; i < len(parts); i += 2 {
			if strings.Contains(parts[i], "${") { // it is made of variables already
				parts[i] = e.credentials.Replace(parts[i], e.reference)
			} else {
				parts[i] = e.reference(parts[i])
			}
		}
		n.Tag, n.Value = "!!str", strings.Join(parts, "")
	case []any:
		for i, item := range n.Content {
			e.refer(item, marked[i])
		}
	case scenario.Object:
		for pair := range slices.Chunk(n.Content, 2) {
			key := pair[0].Value
			for markedKey := range marked {
				if markedKey != key && strings.ReplaceAll(markedKey, mark, "") == key {
					e.refer(pair[0], markedKey)
					key = markedKey
				}
			}
			e.refer(pair[1], marked[key])
		}
	}
}

// entry returns the value of a key. A new key, with an empty map, goes before the steps.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	place := len(mapping.Content)
	for i := 0; i < len(mapping.Content); i += 2 {
		switch mapping.Content[i].Value {
		case key:
			return mapping.Content[i+1]
		case "steps":
			place = i
		}
	}
	value := &yaml.Node{Kind: yaml.MappingNode}
	mapping.Content = slices.Insert(mapping.Content, place, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}
