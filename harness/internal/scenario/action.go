package scenario

import (
	"reflect"
	"strings"
)

// Action is a line in the table of steps, or of faults.
type Action struct {
	// Key is as scenarios spell it, and Name as Go does.
	Key, Name string
	// Traits are those of package history.
	Traits []string
}

func actionKeys[Table Step | Fault]() []string {
	var keys []string
	for _, f := range fieldsOf(reflect.TypeFor[Table]()) {
		if _, acts := f.tag.Lookup("does"); acts {
			keys = append(keys, f.key)
		}
	}
	return keys
}

// actionOf returns the action that is set, or the zero value.
func actionOf[Table Step | Fault](table Table) Action {
	value := reflect.ValueOf(table)
	for _, f := range fieldsOf(value.Type()) {
		if traits, acts := f.tag.Lookup("does"); acts && !value.FieldByIndex(f.index).IsZero() {
			return Action{f.key, value.Type().FieldByIndex(f.index).Name, strings.FieldsFunc(traits, func(r rune) bool { return r == ',' })}
		}
	}
	return Action{}
}
