package graph

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fields reads an object, or a part of one, without copying. What is absent or
// of another type reads as zero.
type Fields map[string]any

// At is the value at a path.
func (f Fields) At(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	return value
}

// String is the string at a path.
func (f Fields) String(path ...string) string {
	text, _ := f.At(path...).(string)
	return text
}

// Int is the number at a path.
func (f Fields) Int(path ...string) int64 {
	n, _ := Number(f.At(path...))
	return int64(n)
}

// Time is the timestamp at a path, Dated.
func (f Fields) Time(path ...string) time.Duration {
	t, _ := time.Parse(time.RFC3339, f.String(path...))
	return Dated(t)
}

// Map is the map at a path.
func (f Fields) Map(path ...string) Fields {
	fields, _ := f.At(path...).(map[string]any)
	return fields
}

// List is the maps in the list at a path.
func (f Fields) List(path ...string) []Fields {
	items, _ := f.At(path...).([]any)
	list := make([]Fields, 0, len(items))
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			list = append(list, fields)
		}
	}
	return list
}

// Strings is the list of strings at a path.
func (f Fields) Strings(path ...string) []string {
	list, _, _ := unstructured.NestedStringSlice(f, path...)
	return list
}

// Condition is the status condition of that type, or nil.
func (f Fields) Condition(conditionType string) Fields {
	for _, condition := range f.List("status", "conditions") {
		if condition.String("type") == conditionType {
			return condition
		}
	}
	return nil
}

// Holds reports whether the status condition of that type is true.
func (f Fields) Holds(conditionType string) bool {
	return isTrue(f.Condition(conditionType))
}

// Number is a JSON number, however it was decoded.
func Number(value any) (float64, bool) {
	switch n := value.(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// ParseVersion reads a resourceVersion, which Kubernetes keeps a rising number.
func ParseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}
