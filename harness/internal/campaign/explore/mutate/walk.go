package mutate

import (
	"maps"
	"regexp"
	"slices"
)

// maxAbsent is how many objects that the resource lacks are made to reach a field.
const maxAbsent = 3

var (
	// closed is the description of a field that is not meant to be changed.
	closed = regexp.MustCompile(`(?i)deprecated|immutable|(can ?not|can't|must not|should not|may not) be (changed|updated|modified)|no longer used|(only|ignored after) (used |applie[sd] )?(at|on|during|upon) (the )?(creation|bootstrap|initiali)`)
	// founding is the name of a field that says how a resource begins, or which objects are its own.
	founding = regexp.MustCompile(`(?i)^init$|initial[^dD]|initdb|bootstrap|restore|recovery|clone|datasource|^(label)?selector$|^match(labels|expressions)$|storageclass|accessmodes|volumemode|volumename|podmanagementpolicy|^(apiVersion|kind|status|namespace|finalizers)$`)
	// secret is the name of a field whose value must not be copied into a scenario.
	secret = regexp.MustCompile(`(?i)passw|secret|token|credential|key$`)
	// mode is the name of a switch that has the operator stand back, or keep what it would remove.
	mode = regexp.MustCompile(`(?i)pause|suspend|stop|hibernat|managed|management|reconcil|maintenance|dryrun|retain|retention|keep|preserve|delet|clean|prune|orphan|ttl|deadline|shutdown|ignore|skip|(update|upgrade|rollout)(strategy|policy)|autoscal|^host(network|port|pid|ipc)$`)
	// storage is the name of a part that holds data, and size that of the only field in it that can change.
	storage = regexp.MustCompile(`(?i)storage|persisten|volumeclaim|pvc|disk`)
	size    = regexp.MustCompile(`(?i)(size|capacity|storage)$`)
	// reference is the name of a field that points to an object which is not there.
	reference = regexp.MustCompile(`(?i)(ref|secret|secretname|configmap|configmapname|classname|from)$`)
	// guard is the name of a part that cannot do without its credentials.
	guard = regexp.MustCompile(`(?i)tls|ssl|auth|cert|encrypt`)
	// gate is the name of the switch without which the fields beside it do not count.
	gate = regexp.MustCompile(`^(enabled?|create)$`)
)

// field is a place in a resource.
type field struct {
	schema Schema
	path   []segment
	// value is nil if the resource does not have it.
	value    any
	required bool
	// absent counts the objects above it that the resource lacks.
	absent int
	// inEmpty means that the resource has {} above it. Server-side apply cannot go back
	// to that: it leaves null, which the API server refuses.
	inEmpty bool
	// nature is the least that a change here has.
	nature Nature
}

func (f field) name() string { return name(f.path) }

// below goes one level down.
func (f field) below(s segment, schema Schema) field {
	next := field{schema: schema, value: child(f.value, s), absent: f.absent, nature: f.nature, path: append(slices.Clone(f.path), s)}
	if fields, isMap := f.value.(map[string]any); isMap && len(fields) == 0 && len(f.path) > 1 || f.inEmpty {
		next.inEmpty = true
	}
	if f.value == nil {
		next.absent++
	}
	if f.value == nil && len(f.path) > 0 {
		next.path[len(f.path)-1].seed = f.seed(s.item)
	}
	return next
}

func (f field) seed(list bool) any {
	if list {
		return []any{}
	}
	return least(f.name(), f.schema, 0)
}

func (f field) at(key string, schema Schema) field { return f.below(segment{key: key}, schema) }

func (f field) property(key string) field {
	schema, declared := f.schema.Properties[key]
	if !declared {
		schema = inferred(child(f.value, segment{key: key}))
	}
	next := f.at(key, schema)
	next.required = slices.Contains(f.schema.Required, key) || len(f.path) == 0
	return next
}

// entry is that of a map.
func (f field) entry(key string) field {
	if more := f.schema.AdditionalProperties; more != nil && more.Schema != nil {
		return f.at(key, *more.Schema)
	}
	return f.at(key, inferred(child(f.value, segment{key: key})))
}

func (f field) item(key string) field {
	schema := inferred(child(f.value, segment{item: true}))
	if f.schema.Items != nil && f.schema.Items.Schema != nil {
		schema = *f.schema.Items.Schema
	}
	return f.below(segment{key: key, item: true}, schema)
}

func (f field) has(properties ...string) bool {
	return !slices.ContainsFunc(properties, func(key string) bool { _, declared := f.schema.Properties[key]; return !declared })
}

// inferred is the schema of a value in a part that the CRD leaves open.
func inferred(value any) Schema {
	switch value.(type) {
	case bool:
		return Schema{Type: "boolean"}
	case int64:
		return Schema{Type: "integer"}
	case string:
		return Schema{Type: "string"}
	case []any:
		return Schema{Type: "array"}
	case map[string]any:
		return Schema{Type: "object"}
	}
	return Schema{}
}

type walker struct{ changes []Change }

// add enters a change to the first of values, and keeps the second as its Other.
func (w *walker) add(f field, nature Nature, values ...any) {
	c := Change{path: f.path, Value: values[0], Nature: max(nature, f.nature), cost: len(f.path) + costOfAbsentParent*f.absent}
	if len(values) > 1 {
		c.Other = values[1]
	}
	if c.Nature == Doubtful {
		c.cost += costOfDoubt
	}
	if f.inEmpty {
		c.Nature = max(c.Nature, OneWay)
	}
	w.changes = append(w.changes, c)
}

func (w *walker) walk(f field) {
	if f.absent > maxAbsent || founding.MatchString(f.name()) || closed.MatchString(f.schema.Description) {
		return
	}
	if mode.MatchString(f.name()) {
		f.nature = Unworkable
	}
	if storage.MatchString(f.name()) {
		f.nature = max(f.nature, OneWay)
	}
	if f.value != nil && !f.required && f.nature != OneWay {
		w.add(f, removal(f), nil)
	}
	if f.nature != OneWay && w.embedded(f) {
		return
	}
	switch {
	case f.schema.Type == "array":
		w.list(f)
	case f.schema.Type == "object":
		w.object(f)
	case f.nature != OneWay:
		w.scalar(f)
	case size.MatchString(f.name()):
		w.grow(f)
	}
}

// removal is in doubt for text and for structures, which a sample mostly has because it needs them.
func removal(f field) Nature {
	switch f.value.(type) {
	case bool, int64:
		return Plain
	}
	if slices.ContainsFunc(embeddedTypes, func(e embeddedType) bool { return e.is(f) }) {
		return Plain
	}
	return Doubtful
}

func (w *walker) object(f field) {
	fields, _ := f.value.(map[string]any)
	if more := f.schema.AdditionalProperties; more != nil && more.Schema != nil {
		entry := f.entry(marker)
		switch {
		case f.nature == OneWay:
		case entry.schema.Type == "object":
			w.add(entry, Doubtful, least("", entry.schema, 0))
		case entry.schema.Type == "string":
			w.add(entry, Plain, "1", "2")
		}
		if keys := slices.Sorted(maps.Keys(fields)); len(keys) > 0 {
			w.walk(f.entry(keys[0]))
		}
		return
	}
	if f.value == nil && f.nature != OneWay && len(f.schema.Properties) > 0 && f.absent == 0 && gateOf(f.schema) == "" {
		w.add(f, Doubtful, least(f.name(), f.schema, 0))
	}
	if f.value == nil && reference.MatchString(f.name()) {
		return
	}
	keys := slices.Concat(slices.Collect(maps.Keys(f.schema.Properties)), slices.Collect(maps.Keys(fields)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		next := f.property(key)
		if f.value == nil && needsText(f.schema) || f.lacksReference() && (f.value == nil || key == gateOf(f.schema)) {
			next.nature = max(next.nature, Doubtful)
		}
		w.walk(next)
	}
}

// lacksReference reports whether an object switches on TLS or the like, and names no Secret for it.
func (f field) lacksReference() bool {
	fields, _ := f.value.(map[string]any)
	return guard.MatchString(f.name()) && gateOf(f.schema) != "" && slices.ContainsFunc(slices.Collect(maps.Keys(f.schema.Properties)), func(key string) bool {
		return reference.MatchString(key) && secret.MatchString(key) && fields[key] == nil
	})
}

// needsText reports whether an object cannot be made without guessing a name or an address.
func needsText(schema Schema) bool {
	return slices.ContainsFunc(schema.Required, func(key string) bool {
		property := schema.Properties[key]
		return property.Default == nil && len(property.Enum) == 0 && (property.Type == "string" || needsText(property))
	})
}

func gateOf(schema Schema) string {
	for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
		if gate.MatchString(key) && schema.Properties[key].Type == "boolean" {
			return key
		}
	}
	return ""
}

func (w *walker) list(f field) {
	switch next := f.item(end); {
	case f.nature == OneWay, next.schema.Type == "", f.name() == "command", f.name() == "ephemeralContainers":
	case next.has("name", "image"):
		w.add(next, Doubtful, object{"name": marker + "-" + f.tag(), "image": "example.com/seatrial/explored:1"})
	default:
		w.add(next, Doubtful, least(f.name(), next.schema, 0))
	}
	if items, _ := f.value.([]any); len(items) > 0 {
		first := f.item("0")
		first.required = len(items) == 1 // the list itself is removed
		w.walk(first)
	}
}
