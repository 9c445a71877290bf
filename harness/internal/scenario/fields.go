package scenario

import (
	"reflect"
	"strings"
	"sync"
	"time"
)

// field is one key of a struct. The decoder, Marshal and Schema all work from
// these, so a new key is one line in its type. Beside yaml, the tags are:
//
//	enum:"a,b"   the words that are allowed
//	range:"1,9"  the numbers that are allowed; otherwise any that is not negative
//	is:"path"    what the value is: a row of textRules, or positive, or values
//	does:"a,b"   the key is an Action, with these traits
type field struct {
	key      string
	index    []int
	typ      reflect.Type
	tag      reflect.StructTag
	required bool
}

var (
	durationType = reflect.TypeFor[time.Duration]()
	objectType   = reflect.TypeFor[Object]()
	applyType    = reflect.TypeFor[Apply]()
)

var knownFields sync.Map // reflect.Type to []field

func fieldsOf(t reflect.Type) []field {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		key, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			fields = append(fields, field{key: key, index: f.Index, typ: f.Type, tag: f.Tag, required: option != "omitempty"})
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.key)
	}
	return keys
}

func (f field) enum() []string {
	if words, ok := f.tag.Lookup("enum"); ok {
		return strings.Split(words, ",")
	}
	return nil
}
