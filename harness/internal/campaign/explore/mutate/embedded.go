package mutate

import (
	"fmt"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Key is in each label, annotation and toleration that a change adds.
const Key = "seatrial.dev/explored"

// embeddedType is one of Kubernetes' own, as CRDs embed them. It gets a value that
// works on any cluster, in place of a walk through its many fields.
type embeddedType struct {
	name   *regexp.Regexp
	kind   string
	change func(*walker, field)
}

func (e embeddedType) is(f field) bool {
	return f.schema.Type == e.kind && e.name.MatchString(f.name()) && !f.path[len(f.path)-1].item && (e.name != resources || f.has("requests"))
}

// resources is also a common name for types of an operator's own.
var resources = regexp.MustCompile(`(?i)(resources|resourcerequirements)$`)

var embeddedTypes = []embeddedType{
	{regexp.MustCompile(`(?i)(labels|annotations)$`), "object", func(w *walker, f field) {
		// Each map gets a key of its own, so that none makes up for another.
		w.add(f.entry(Key+"-"+f.tag()), Plain, "one", "two")
		w.changes[len(w.changes)-1].cost-- // that they stay is among the commonest of bugs
		if fields, _ := f.value.(map[string]any); len(fields) > 1 {
			w.add(f.entry(slices.Sorted(maps.Keys(fields))[0]), Doubtful, nil)
		}
	}},
	{regexp.MustCompile(`(?i)nodeselector$`), "object", func(w *walker, f field) {
		w.add(f.entry(corev1.LabelOSStable), Plain, "linux")
		w.add(f.entry("seatrial.dev/no-such-node"), Unworkable, "true")
	}},
	{regexp.MustCompile(`(?i)tolerations$`), "array", appends(func(_ field, value string) object {
		return object{"key": Key, "operator": "Equal", "value": value, "effect": "NoSchedule"}
	})},
	{regexp.MustCompile(`(?i)env(vars|s)?$`), "array", appends(func(f field, value string) object {
		return object{"name": "SEATRIAL_" + strings.ToUpper(f.tag()), "value": value}
	})},
	{regexp.MustCompile(`(?i)envfrom$`), "array", appends(func(_ field, value string) object {
		return object{"configMapRef": object{"name": marker + "-" + value, "optional": true}}
	})},
	{regexp.MustCompile(`(?i)pullsecrets$`), "array", appends(func(_ field, value string) object {
		return object{"name": marker + "-" + value}
	})},
	{regexp.MustCompile(`(?i)volumes$`), "array", appends(func(f field, value string) object {
		return object{"name": marker + "-" + f.tag() + "-" + value, "emptyDir": object{}}
	})},
	{regexp.MustCompile(`(?i)hostaliases$`), "array", appends(func(_ field, value string) object {
		return object{"ip": "127.0.0.1", "hostnames": []any{value + ".seatrial.invalid"}}
	})},
	{regexp.MustCompile(`(?i)spreadconstraints$`), "array", appends(func(_ field, value string) object {
		return object{"maxSkew": int64(1), "topologyKey": Key + "-" + value, "whenUnsatisfiable": "ScheduleAnyway"}
	})},
	{regexp.MustCompile(`(?i)affinity$`), "object", func(w *walker, f field) {
		if f.has("nodeAffinity") {
			f = f.property("nodeAffinity")
		}
		if key := "preferredDuringSchedulingIgnoredDuringExecution"; f.name() == "nodeAffinity" && f.has(key) {
			appends(func(_ field, value string) object {
				return object{"weight": int64(1), "preference": object{"matchExpressions": []any{object{"key": Key, "operator": "In", "values": []any{value}}}}}
			})(w, f.property(key))
		}
	}},
	{resources, "object", func(w *walker, f field) {
		w.add(f.property("requests").entry("cpu"), Plain, "11m", "12m") // under any limit
	}},
	{regexp.MustCompile(`(?i)securitycontext$`), "object", sets("runAsGroup", int64(1007))},
	{regexp.MustCompile(`(?i)probe$`), "object", func(w *walker, f field) {
		if f.value == nil { // it may need a handler
			f.nature = max(f.nature, Doubtful)
		}
		sets("failureThreshold", 7)(w, f)
	}},
	// These count only with something else that would have to be made up too.
	{regexp.MustCompile(`(?i)(volumemounts|volumedevices|readinessgates|schedulinggates|resourceclaims|resizepolicy|rules)$`), "array", func(*walker, field) {}},
	{regexp.MustCompile(`^(lifecycle|dnsConfig|overhead|os)$`), "object", func(*walker, field) {}},
}

type object = map[string]any

func (w *walker) embedded(f field) bool {
	for _, e := range embeddedTypes {
		if e.is(f) {
			e.change(w, f)
			return true
		}
	}
	return false
}

func appends(item func(f field, value string) object) func(*walker, field) {
	return func(w *walker, f field) { w.add(f.item(end), Plain, item(f, "one"), item(f, "two")) }
}

func sets(key string, value int64) func(*walker, field) {
	return func(w *walker, f field) {
		if f.has(key) {
			w.add(f.property(key), Plain, value, value+1)
		}
	}
}

// tag is a short word that differs from field to field.
func (f field) tag() string {
	sum := fnv.New32a()
	sum.Write([]byte(Change{path: f.path}.Field()))
	return fmt.Sprintf("%04x", sum.Sum32()&0xffff)
}
