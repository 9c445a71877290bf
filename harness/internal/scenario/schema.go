package scenario

import (
	"encoding/json"
	"math"
	"reflect"
)

// jsonSchema is the part of JSON Schema that the types need.
type jsonSchema struct {
	Schema      string                 `json:"$schema,omitempty"`
	Ref         string                 `json:"$ref,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Type        any                    `json:"type,omitempty"` // one name, or several
	Enum        []string               `json:"enum,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	Minimum     *int                   `json:"minimum,omitempty"`
	Maximum     *int                   `json:"maximum,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Patterned   map[string]*jsonSchema `json:"patternProperties,omitempty"`
	Additional  any                    `json:"additionalProperties,omitempty"` // false, or a schema
	Required    []string               `json:"required,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	OneOf       []*jsonSchema          `json:"oneOf,omitempty"`
	Definitions map[string]*jsonSchema `json:"definitions,omitempty"`
}

// Schema returns a JSON Schema of scenario files, for editors. It knows keys
// and types; what depends on values or on other files is left to validation.
func Schema() ([]byte, error) {
	defs := definitions{"variable": {Type: "string", Pattern: `\$\{[^${}]+\}`}}
	root := defs.structure(reflect.TypeFor[Scenario]())
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "Seatrial scenario"
	root.Type, root.Patterned, root.Definitions = "object", map[string]*jsonSchema{"^x-": {}}, defs
	defs["Step"].OneOf, defs["Fault"].OneOf = eachRequired(Verbs), eachRequired(faultKinds)
	out, err := json.MarshalIndent(root, "", "  ")
	return append(out, '\n'), err
}

type definitions map[string]*jsonSchema

func reference(name string) *jsonSchema { return &jsonSchema{Ref: "#/definitions/" + name} }

func eachRequired(keys []string) []*jsonSchema {
	var choices []*jsonSchema
	for _, key := range keys {
		choices = append(choices, &jsonSchema{Required: []string{key}})
	}
	return choices
}

func orVariable(choices ...*jsonSchema) *jsonSchema {
	return &jsonSchema{AnyOf: append(choices, reference("variable"))}
}

func (defs definitions) of(t reflect.Type, f field) *jsonSchema {
	switch {
	case t == applyType:
		return &jsonSchema{Type: []string{"string", "object"}}
	case t == durationType:
		return orVariable(&jsonSchema{Type: "string", Pattern: `^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`})
	case f.enum() != nil:
		return orVariable(&jsonSchema{Enum: f.enum()})
	}
	switch t.Kind() {
	case reflect.Pointer:
		return defs.of(t.Elem(), f)
	case reflect.Struct:
		return defs.named(t)
	case reflect.Map:
		return orVariable(&jsonSchema{Type: []string{"object", "null"}, Additional: defs.of(t.Elem(), field{})})
	case reflect.Slice:
		return orVariable(&jsonSchema{Type: []string{"array", "null"}, Items: defs.of(t.Elem(), f)})
	case reflect.Int:
		low, high := f.bounds()
		number := &jsonSchema{Type: "integer", Minimum: &low}
		if high != math.MaxInt {
			number.Maximum = &high
		}
		return orVariable(number)
	case reflect.Bool:
		return orVariable(&jsonSchema{Type: "boolean"})
	case reflect.String:
		return &jsonSchema{Type: []string{"string", "number", "boolean"}}
	default:
		return &jsonSchema{}
	}
}

func (defs definitions) named(t reflect.Type) *jsonSchema {
	if defs[t.Name()] == nil {
		defs[t.Name()] = defs.structure(t)
	}
	choices := []*jsonSchema{reference(t.Name())}
	if short, ok := reflect.New(t).Interface().(shorthand); ok {
		for _, f := range fieldsOf(t) {
			if f.key == short.shortKey() {
				choices = append(choices, defs.of(f.typ, f))
			}
		}
	}
	return orVariable(choices...)
}

func (defs definitions) structure(t reflect.Type) *jsonSchema {
	s := &jsonSchema{Type: []string{"object", "null"}, Properties: map[string]*jsonSchema{}, Additional: false}
	for _, f := range fieldsOf(t) {
		s.Properties[f.key] = defs.of(f.typ, f)
		s.Properties[f.key].Description = descriptions[t.Name()+"."+f.key]
		if f.required {
			s.Required = append(s.Required, f.key)
		}
	}
	return s
}

// descriptions are what an editor shows for a key.
var descriptions = map[string]string{
	"Scenario.seatrial": "The version of the format.",
	"Scenario.name":     "Unique among the scenarios of a run. With the matrix values, it is a run's id.",
	"Scenario.vars":     "Variables and their defaults. Use one as ${name}, and set it with --var.",
	"Scenario.matrix":   "Variables with a list of values each. There is one run for each combination.",
	"Scenario.skip":     "When to leave a run out, and why.",
	"Scenario.timeout":  "The bound on each wait. The default is 90s.",
	"Scenario.quiet":    "How long nothing must happen to count as rest. The default is 1s.",
	"Scenario.cluster":  "Nodes and storage classes, beside one plain worker and the default class.",
	"Scenario.images":   "Where images come from, if not from a registry. * stands for any text.",
	"Scenario.checks":   "The level of a check, and what it leaves out.",
	"Scenario.catches":  "Proof that the scenario can fail, and for the right reason. Played by seatrial prove.",
	"Step.if":           "CEL over vars, backend and offline. The step is left out if it is false.",
	"Step.fails":        "The step must fail, with a message that this regular expression finds.",
	"Step.install":      "Installs an operator under test.",
	"Step.upgrade":      "Replaces an installed operator with another version.",
	"Step.uninstall":    "Removes an operator as its installer would.",
	"Step.apply":        "Applies a file, a folder, a Kustomization or an inline object.",
	"Step.patch":        "Changes the selected objects.",
	"Step.delete":       "Deletes the selected objects, and waits until they are gone.",
	"Step.expect":       "Waits for a condition, or for a line in an operator's log.",
	"Step.always":       "A condition that must hold on every change from here on.",
	"Step.settle":       "Waits for rest and for the checks to hold.",
	"Step.fault":        "Starts a fault, or arms it with when.",
	"Step.heal":         "Ends the fault of that name.",
	"Step.exec":         "Runs a command, without a shell, here or in a pod.",
	"Step.include":      "The steps of another file.",
}
