package mutate

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
)

// marker is the text of a field whose meaning is unknown.
const marker = "seatrial"

// mostReplicas keeps a count, or a bound that may be one, from filling the machine.
const mostReplicas = 7

// Count is the name of a field that may say how many pods there are.
var Count = regexp.MustCompile(`(?i)(replicas|replicacount|^size|clustersize|instances|members|nodes|workers|servers|^count)$`)

// texts are values for the fields that their names tell the format of. A host is never a real one.
var texts = []struct {
	name   *regexp.Regexp
	nature Nature
	values []any
}{
	{regexp.MustCompile(`(?i)pullpolicy$`), Plain, []any{"Always", "IfNotPresent"}},
	{regexp.MustCompile(`(?i)servicetype$`), Plain, []any{"NodePort", "LoadBalancer"}},
	{regexp.MustCompile(`(?i)priorityclassname$`), Plain, []any{"system-cluster-critical", "system-node-critical"}},
	{regexp.MustCompile(`(?i)serviceaccount(name)?$`), Doubtful, []any{"default"}},
	{regexp.MustCompile(`(?i)^dnspolicy$`), Plain, []any{"ClusterFirstWithHostNet"}},
	{regexp.MustCompile(`(?i)level$`), Plain, []any{"debug", "info"}},
	{regexp.MustCompile(`(?i)schedule$`), Plain, []any{"0 3 1 1 *", "0 4 1 1 *"}},
	{regexp.MustCompile(`(?i)(timeout|interval|period|duration)$`), Plain, []any{"45s", "50s"}},
	{regexp.MustCompile(`(?i)memory$`), Plain, []any{"640Mi", "768Mi"}},
	{regexp.MustCompile(`(?i)cpu$`), Plain, []any{"510m", "520m"}},
	{regexp.MustCompile(`(?i)(url|uri|endpoint)$`), Doubtful, []any{"https://one.seatrial.invalid", "https://two.seatrial.invalid"}},
	{regexp.MustCompile(`(?i)(host|hostname|domain)$`), Doubtful, []any{"one.seatrial.invalid", "two.seatrial.invalid"}},
	{regexp.MustCompile(`(?i)(path|dir)$`), Doubtful, []any{"/seatrial/one", "/seatrial/two"}},
	{regexp.MustCompile(`(?i)image$`), Doubtful, []any{"example.com/seatrial/explored:1", "example.com/seatrial/explored:2"}},
}

var (
	release    = regexp.MustCompile(`(?i)(image|tag|version)$`)
	lastNumber = regexp.MustCompile(`(\d+)([^\d/:@]*)$`)
	port       = regexp.MustCompile(`(?i)port$`)
)

// current is the field's value, or else its default, or nil.
func (f field) current() any {
	if f.value == nil && f.schema.Default != nil {
		return decoded(f.schema.Default.Raw)
	}
	return f.value
}

func decoded(raw []byte) (value any) {
	_ = json.Unmarshal(raw, &value) // the API server has accepted it
	return value
}

func (w *walker) scalar(f field) {
	switch {
	case len(f.schema.Enum) > 0:
		w.enum(f)
	case f.schema.Type == "boolean" && f.absent > 0 && gate.MatchString(f.name()):
		w.add(f, Plain, true) // whatever its default, it is off while its object is absent
	case f.schema.Type == "boolean":
		for _, value := range []any{true, false} {
			if value != f.current() {
				w.add(f, Plain, value)
			}
		}
	case f.schema.Type == "integer", f.schema.Type == "number":
		w.number(f)
	case f.schema.Type == "string":
		w.text(f)
	}
}

func (w *walker) enum(f field) {
	const most = 3
	var others []any
	for _, option := range f.schema.Enum {
		if value := decoded(option.Raw); value != nil && !reflect.DeepEqual(value, f.current()) && value != "" && value != "ExternalName" {
			others = append(others, value)
		}
	}
	for i := range min(len(others), most) {
		w.add(f, Plain, others[i:min(i+2, len(others))]...)
	}
}

// number tries a neighbour of the present value, zero, and the bounds.
func (w *walker) number(f field) {
	low, high := bounds(f.schema)
	current, known := f.current().(int64)
	usual := current + 1
	if !known {
		usual = usualNumber(f.name(), f.schema)
	}
	values := []int64{usual, current - 1, 0}
	if f.isPort() {
		if !known {
			usual = usualNumber("port", f.schema)
		}
		// A program that does not follow the port fails its probes.
		f.nature, values = max(f.nature, Doubtful), []int64{usual}
	}
	if f.schema.Minimum != nil {
		values = append(values, low)
	}
	if f.schema.Maximum != nil && (high <= mostReplicas || f.isPort()) {
		values = append(values, high)
	}
	var tried []int64
	for _, value := range values {
		if value < max(low, 0) || value > high || known && value == current || slices.Contains(tried, value) {
			continue
		}
		switch tried = append(tried, value); {
		case value == usual && value < high:
			w.add(f, Plain, value, value+1)
		case value == 0: // it may switch off all that the other changes are about
			w.add(f, Doubtful, value)
		default:
			w.add(f, Plain, value)
		}
	}
}

// isPort is also true of ports.http.
func (f field) isPort() bool {
	return port.MatchString(f.name()) || len(f.path) > 1 && strings.HasSuffix(strings.ToLower(f.path[len(f.path)-2].key), "ports")
}

func bounds(schema Schema) (low, high int64) {
	low, high = math.MinInt32, math.MaxInt32
	if schema.Minimum != nil {
		if low = int64(max(math.Ceil(*schema.Minimum), math.MinInt32)); schema.ExclusiveMinimum {
			low++
		}
	}
	if schema.Maximum != nil {
		if high = int64(min(math.Floor(*schema.Maximum), math.MaxInt32)); schema.ExclusiveMaximum {
			high--
		}
	}
	return low, high
}

func usualNumber(name string, schema Schema) int64 {
	low, high := bounds(schema)
	usual := int64(7)
	if Count.MatchString(name) {
		usual = 2
	} else if port.MatchString(name) {
		usual = 31007 // valid as a node port too
	}
	return max(low, min(usual, high))
}

func (w *walker) text(f field) {
	current, _ := f.current().(string)
	if secret.MatchString(f.name()) && current != "" {
		return
	}
	if f.name() == "image" && current != "" {
		w.add(f, Unworkable, "seatrial.invalid/none:1")
	}
	if release.MatchString(f.name()) && current != "" {
		// Few operators promise to go back to an older release.
		if parts := lastNumber.FindStringSubmatchIndex(current); parts != nil {
			if n, err := strconv.Atoi(current[parts[2]:parts[3]]); err == nil {
				w.add(f, OneWay, current[:parts[2]]+strconv.Itoa(n+1)+current[parts[3]:])
			}
		}
		return
	}
	name := f.name()
	if len(f.path) > 1 {
		name = f.path[len(f.path)-2].key + name // as in service.type
	}
	for _, known := range texts {
		if known.name.MatchString(f.name()) || known.name.MatchString(name) {
			w.add(f, known.nature, slices.DeleteFunc(slices.Clone(known.values), func(v any) bool { return v == current && len(known.values) > 1 })...)
			return
		}
	}
	// A name is mostly what tells an item, or an object that holds data, from others.
	if f.name() != "name" {
		w.add(f, Doubtful, marker+"-one", marker+"-two")
	}
}

// grow doubles the size of a volume that the resource has.
func (w *walker) grow(f field) {
	current, _ := f.current().(string)
	if amount, err := resource.ParseQuantity(current); err == nil {
		amount.Add(amount)
		w.add(f, OneWay, amount.String())
	}
}

// least is the smallest value that a schema takes, switched on if it has a switch.
func least(name string, schema Schema, depth int) any {
	switch {
	case schema.Default != nil && schema.Type != "object":
		return decoded(schema.Default.Raw)
	case len(schema.Enum) > 0:
		return decoded(schema.Enum[0].Raw)
	case schema.Type == "boolean":
		return true
	case schema.Type == "integer", schema.Type == "number", schema.XIntOrString:
		return usualNumber(name, schema)
	case schema.Type == "string":
		for _, known := range texts {
			if known.name.MatchString(name) {
				return known.values[0]
			}
		}
		return marker
	case schema.Type == "array" && schema.Items != nil && schema.Items.Schema != nil && depth < maxAbsent:
		return []any{least(name, *schema.Items.Schema, depth+1)}
	case schema.Type == "array":
		return []any{}
	}
	fields := map[string]any{}
	for _, key := range schema.Required {
		fields[key] = least(key, schema.Properties[key], depth+1)
	}
	if key := gateOf(schema); key != "" {
		fields[key] = true
	}
	return fields
}
