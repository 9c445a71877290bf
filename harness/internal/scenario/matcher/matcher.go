// Package matcher judges the count, match, cel and absent of a step against
// the objects that it selects.
package matcher

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/expression"
)

// The reasons of a Mismatch.
const (
	NotFound      = "NotFound"
	StillPresent  = "StillPresent"
	CountDiffers  = "CountDiffers"
	FieldsDiffer  = "FieldsDiffer"
	CELFalse      = "CELFalse"
	CELError      = "CELError"
	CELOverBudget = "CELCostLimit"
)

// maxDetails keeps a mismatch of a thousand pods readable.
const maxDetails = 20

// Mismatch says why a condition does not hold. It never holds a Secret's values.
type Mismatch struct {
	Reason  string
	Message string
	// Details have what was expected beside what was found, a field to a line.
	Details []string
	// Objects are those at fault, by namespace and name.
	Objects []*unstructured.Unstructured
}

// Condition is a compiled scenario.Condition. It is safe for concurrent use.
type Condition struct {
	spec scenario.Condition
	vars scenario.Object

	program             *expression.Program
	usesSelf, usesItems bool
}

// Compile prepares a condition whose expression may read vars.
func Compile(spec scenario.Condition, vars scenario.Vars) (*Condition, error) {
	c := &Condition{spec: spec}
	if spec.CEL == "" {
		return c, nil
	}
	program, err := expression.CompileBool(spec.CEL, scenario.ConditionNames...)
	if err != nil {
		return nil, fmt.Errorf("cel: %w", err)
	}
	c.program, c.usesSelf, c.usesItems, c.vars = program, program.Uses("self"), program.Uses("items"), vars.Plain()
	return c, nil
}

// Eval returns nil if the condition holds for the selected objects, in any
// order. With a nil schema no field is a quantity.
func (c *Condition) Eval(selected []*unstructured.Unstructured, schema *Schema) *Mismatch {
	selected = slices.SortedFunc(slices.Values(selected), func(a, b *unstructured.Unstructured) int {
		if byNamespace := strings.Compare(a.GetNamespace(), b.GetNamespace()); byNamespace != 0 {
			return byNamespace
		}
		return strings.Compare(a.GetName(), b.GetName())
	})
	m := c.size(selected)
	if m == nil && c.spec.Match != nil {
		m = c.fields(selected, schema)
	}
	if m == nil && c.program != nil {
		m = c.expression(selected)
	}
	if m != nil && len(m.Details) > maxDetails {
		m.Details = append(m.Details[:maxDetails], fmt.Sprintf("and %d more", len(m.Details)-maxDetails))
	}
	return m
}

func (c *Condition) size(selected []*unstructured.Unstructured) *Mismatch {
	count := c.spec.Count
	switch {
	case c.spec.Absent && len(selected) > 0:
		return listing(StillPresent, fmt.Sprintf("expected no %s, found %d", c.selection(), len(selected)), selected)
	case count != nil && *count != len(selected):
		return listing(CountDiffers, fmt.Sprintf("expected %d of %s, found %d", *count, c.selection(), len(selected)), selected)
	case len(selected) == 0 && !c.spec.Absent && count == nil && !c.usesItems:
		return &Mismatch{Reason: NotFound, Message: fmt.Sprintf("expected %s, found none", c.selection())}
	}
	return nil
}

func listing(reason, message string, selected []*unstructured.Unstructured) *Mismatch {
	m := &Mismatch{Reason: reason, Message: message}
	for _, object := range selected {
		detail := "found " + nameOf(object)
		if object.GetDeletionTimestamp() != nil {
			detail += ", which is being deleted"
			if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
				detail += " and waits for the finalizer " + strings.Join(finalizers, ", ")
			}
		}
		m.Objects, m.Details = append(m.Objects, object), append(m.Details, detail)
	}
	return m
}

func (c *Condition) fields(selected []*unstructured.Unstructured, schema *Schema) *Mismatch {
	var m *Mismatch
	for _, object := range selected {
		if matches(c.spec.Match, object.Object, schema) {
			continue
		}
		differences := differ{secret: isSecret(object)}.between(c.spec.Match, object.Object, schema, "")
		if m == nil {
			m = &Mismatch{Reason: FieldsDiffer, Message: fmt.Sprintf("%s does not match: %s", nameOf(object), differences[0])}
		}
		m.add(object, differences)
	}
	return m
}

func (m *Mismatch) add(object *unstructured.Unstructured, details []string) {
	m.Objects = append(m.Objects, object)
	for _, detail := range details {
		m.Details = append(m.Details, nameOf(object)+": "+detail)
	}
}

func (c *Condition) expression(selected []*unstructured.Unstructured) *Mismatch {
	items := make([]any, len(selected))
	for i, object := range selected {
		items[i] = object.Object
	}
	secret := slices.ContainsFunc(selected, isSecret)
	input := scenario.Object{"items": items, "vars": c.vars}
	if !c.usesSelf {
		if holds, err := c.program.Holds(input); !holds {
			reason, verdict := c.verdict(err, secret)
			m := listing(reason, fmt.Sprintf("%s, with %d of %s", verdict, len(selected), c.selection()), selected)
			if err == nil && !secret {
				m.Details = append(c.sides(input), m.Details...)
			}
			return m
		}
		return nil
	}
	if len(selected) == 0 && !c.spec.Absent && c.spec.Count == nil {
		return &Mismatch{Reason: NotFound, Message: fmt.Sprintf("expected %s, found none", c.selection())}
	}
	var m *Mismatch
	for _, object := range selected {
		input["self"] = object.Object
		holds, err := c.program.Holds(input)
		if holds {
			continue
		}
		reason, verdict := c.verdict(err, secret)
		if m == nil {
			m = &Mismatch{Reason: reason, Message: fmt.Sprintf("%s: %s", nameOf(object), verdict)}
		}
		if m.add(object, c.readings(object)); reason == CELOverBudget {
			break
		}
	}
	return m
}

// sides shows what a comparison that is false has compared.
func (c *Condition) sides(input scenario.Object) []string {
	comparison := c.program.Comparison()
	if comparison == nil {
		return nil
	}
	found, leftErr := comparison.Left.Eval(input)
	wanted, rightErr := comparison.Right.Eval(input)
	if leftErr != nil || rightErr != nil {
		return nil // a value such as a quantity has no JSON form
	}
	return []string{fmt.Sprintf("expected a value %s %s, found %s", comparison.Operator, differ{}.show(wanted, ""), differ{}.show(found, ""))}
}

func (c *Condition) verdict(err error, secret bool) (reason, verdict string) {
	source := strings.Join(strings.Fields(c.spec.CEL), " ")
	if secret {
		source = "the expression" // it may spell out the value that it wants
	}
	switch {
	case err == nil:
		return CELFalse, source + " is false"
	case errors.Is(err, expression.ErrCost):
		return CELOverBudget, err.Error()
	case secret && !c.namesMissingKey(err):
		return CELError, source + " cannot be evaluated; the cause is not shown, as it may quote a Secret"
	default:
		return CELError, fmt.Sprintf("%s cannot be evaluated: %v", source, err)
	}
}

// namesMissingKey reports whether err only repeats a key of the expression's own.
func (c *Condition) namesMissingKey(err error) bool {
	key, ok := strings.CutPrefix(err.Error(), "no such key: ")
	return ok && strings.Contains(c.spec.CEL, key)
}

// readings are the values of the fields that the expression reads from self.
func (c *Condition) readings(object *unstructured.Unstructured) []string {
	var readings []string
	for _, fields := range c.program.Fields("self") {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, fields...) // what it cannot reach is not set
		path := strings.Join(fields, ".")
		readings = append(readings, path+": found "+differ{secret: isSecret(object)}.show(value, path))
	}
	return readings
}

func (c *Condition) selection() string {
	text := c.spec.Object + c.spec.Objects
	if len(c.spec.Labels) > 0 {
		text += " labelled " + labels.Set(c.spec.Labels).String()
	}
	if c.spec.Namespace != "" {
		text += " in " + c.spec.Namespace
	}
	return text
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Secret" && object.GetAPIVersion() == "v1"
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetName()
}
