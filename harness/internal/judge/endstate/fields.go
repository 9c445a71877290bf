package endstate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// assigned are the fields, by kind, that Kubernetes fills in differently each
// time, or that record an object's past and not its state.
var assigned = map[string][]string{
	"": {
		"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.generateName", "metadata.uid",
		"metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp", "metadata.managedFields",
		"metadata.ownerReferences.uid", "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
		"metadata.annotations.deployment.kubernetes.io/revision", "metadata.annotations.deprecated.daemonset.template.generation",
		"status.conditions.message", "status.conditions.lastTransitionTime", "status.conditions.lastUpdateTime",
	},
	"Pod": {
		"metadata.labels.pod-template-hash", "metadata.labels.controller-revision-hash", "metadata.labels.pod-template-generation",
		"metadata.labels.topology", "spec.nodeName", "spec.affinity.nodeAffinity",
	},
	"Service":               {"spec.clusterIP", "spec.clusterIPs", "spec.ports.nodePort", "spec.healthCheckNodePort"},
	"PersistentVolumeClaim": {"spec.volumeName", "metadata.annotations.volume", "metadata.annotations.pv"},
	"Job":                   {"spec.selector", "metadata.labels.controller-uid"},
}

// reported are the only fields of a built-in kind's status that are compared.
var reported = []string{"status.phase", "status.readyReplicas", "status.numberReady", "status.capacity", "status.succeeded"}

// bookkeeping are names that count or time an object's past wherever they occur.
var bookkeeping = regexp.MustCompile(`(?i)(generation|resourceversion|uptime|heartbeat|restartcount|collisioncount)[a-z]*$`)

// leaves are the scalars of an object, by their path as text.
type leaves map[string]leaf

// digest stands for a Secret's value. It compares only under the same key.
type digest string

type leaf struct {
	path  field.Path
	value any
}

// fields flattens an object to the scalars that two runs can agree on.
func (n *namer) fields(o *graph.Object, state graph.Fields) leaves {
	flat := leaves{}
	builtIn := o.Is(o.Kind)
	n.flatten(n.world.SchemaOf(o), nil, map[string]any(state), func(path field.Path, value any) {
		switch {
		case value == nil || value == "" || slices.ContainsFunc(assigned[""], path.Within) || bookkeeping.MatchString(path.Leaf()):
		case builtIn && (slices.ContainsFunc(assigned[o.Kind], path.Within) || path.Under("status") && !slices.ContainsFunc(reported, path.Within)):
		case o.Is("Secret") && path.Under("data"):
			flat[path.String()] = leaf{path, digest(state.String("data", path[len(path)-1].Key))}
		default:
			flat[path.String()] = leaf{path, value}
		}
	})
	return flat
}

// ordered are the lists in which order has a meaning.
var ordered = []string{"args", "command"}

func (n *namer) flatten(schema field.Schema, path field.Path, value any, visit func(field.Path, any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.flatten(schema.Field(key), path.Field(n.text(key)), value[key], visit)
		}
	case []any:
		if slices.Contains(ordered, path.Leaf()) {
			visit(path, n.text(fmt.Sprintf("%q", value)))
			return
		}
		n.flattenList(schema, path, value, visit)
	case string:
		visit(path, n.value(path, value))
	default:
		if number, isNumber := graph.Number(value); isNumber && n.isNow(number) {
			visit(path, "<time>")
		} else if isNumber {
			visit(path, number)
		} else {
			visit(path, value)
		}
	}
}

// flattenList names items by key where they have one. Those that share a key
// once it is normalised, or have none, are numbered in the order of their content.
func (n *namer) flattenList(schema field.Schema, path field.Path, list []any, visit func(field.Path, any)) {
	type item struct {
		key, content string
		value        any
	}
	keyed, hasKeys := schema.Items(list)
	items := make([]item, 0, len(list))
	for key, value := range keyed {
		content, _ := json.Marshal(value) // it was decoded from JSON
		if text, isText := value.(string); !hasKeys && isText && len(text) < 100 {
			key = text
		} else if !hasKeys {
			key = ""
		}
		items = append(items, item{n.text(key), n.text(string(content)), value})
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.content, b.content))
	})
	seen := map[string]int{}
	for _, it := range items {
		key := it.key
		if key == "" || seen[it.key] > 0 {
			key += "#" + strconv.Itoa(seen[it.key])
		}
		seen[it.key]++
		n.flatten(schema, path.Named(key, it.value), it.value, visit)
	}
}
