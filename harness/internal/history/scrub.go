package history

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// structural are the fields by which the checks relate objects. A Secret may
// hold a word that is also a label or a phase; hiding it there would mislead.
var structural = map[string]bool{
	"apiVersion": true, "kind": true, "name": true, "namespace": true, "uid": true, "group": true,
	"labels": true, "selector": true, "ownerReferences": true, "finalizers": true,
	"type": true, "phase": true, "reason": true, "conditionType": true, "resourceVersion": true,
}

// scrub returns r without Secret values or tokens. It leaves r's own parts alone.
func (s *secrets) scrub(r Record) Record {
	switch {
	case r.Line != nil:
		line := *r.Line
		line.Text = s.redact(line.Text)
		r.Line = &line
	case r.Request != nil:
		request := *r.Request
		request.Message = s.redact(request.Message)
		r.Request = &request
	case r.Fault != nil:
		fault := *r.Fault
		fault.Proof = s.redact(fault.Proof)
		r.Fault = &fault
	case r.Step != nil:
		step := *r.Step
		step.Summary, step.Message = s.redact(step.Summary), s.redact(step.Message)
		step.Details = slices.Clone(step.Details)
		for i, detail := range step.Details {
			step.Details[i] = s.redact(detail)
		}
		r.Step = &step
	case r.Change != nil:
		if fields, changed := s.scrubFields(r.Change.Object.Object); changed {
			change := *r.Change
			change.Object = &unstructured.Unstructured{Object: fields}
			r.Change = &change
		}
	}
	return r
}

// scrubFields copies only the parts that it changes.
func (s *secrets) scrubFields(fields map[string]any) (map[string]any, bool) {
	var clean map[string]any
	for key, value := range fields {
		if structural[key] || strings.HasSuffix(key, "Name") {
			continue
		}
		if value, changed := s.scrubValue(value); changed {
			if clean == nil {
				clean = maps.Clone(fields)
			}
			clean[key] = value
		}
	}
	return clean, clean != nil
}

func (s *secrets) scrubValue(value any) (any, bool) {
	switch value := value.(type) {
	case string:
		if clean := s.redact(value); clean != value {
			return clean, true
		}
	case map[string]any:
		return s.scrubFields(value)
	case []any:
		var clean []any
		for i, item := range value {
			if item, changed := s.scrubValue(item); changed {
				if clean == nil {
					clean = slices.Clone(value)
				}
				clean[i] = item
			}
		}
		return clean, clean != nil
	}
	return nil, false
}
