package timeline

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unshown are fields that the lane already tells, or that change with every write.
var unshown = map[string]bool{
	"apiVersion": true, "kind": true, "metadata.name": true, "metadata.namespace": true,
	"metadata.resourceVersion": true, "metadata.creationTimestamp": true, "metadata.managedFields": true,
	"metadata.annotations.kubectl.kubernetes.io/last-applied-configuration": true,
}

// diff lists the fields that differ, as "- path: old" and "+ path: new". before is
// nil for a new object.
func diff(before, after *unstructured.Unstructured) []string {
	var d differ
	var old map[string]any
	if before != nil {
		old = before.Object
	}
	d.values("", old, after.Object)
	// Metadata is seldom the news, and a long detail is cut at its end.
	var metadata, others []string
	for _, line := range d {
		if strings.HasPrefix(line[2:], "metadata.") {
			metadata = append(metadata, line)
		} else {
			others = append(others, line)
		}
	}
	return append(others, metadata...)
}

type differ []string

func (d *differ) values(path string, before, after any) {
	if unshown[path] || strings.HasSuffix(path, ".lastHeartbeatTime") || reflect.DeepEqual(before, after) {
		return
	}
	was, wasLeaf := children(path, before)
	now, isLeaf := children(path, after)
	if wasLeaf {
		*d = append(*d, "- "+path+": "+spell(before))
	}
	if isLeaf {
		*d = append(*d, "+ "+path+": "+spell(after))
	}
	for _, child := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))))) {
		d.values(child, was[child], now[child])
	}
}

// children gives what a map or a list holds, by path. A list's items go by their
// name or type where they have one, so that reordering is no change.
func children(path string, value any) (byPath map[string]any, leaf bool) {
	byPath = map[string]any{}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			byPath[strings.TrimPrefix(path+"."+key, ".")] = child
		}
	case []any:
		for i, item := range value {
			child := fmt.Sprintf("%s[%d]", path, i)
			fields, _ := item.(map[string]any)
			for _, key := range []string{"name", "type"} {
				if name, ok := fields[key].(string); ok && byPath[path+"["+name+"]"] == nil {
					rest := maps.Clone(fields)
					if len(rest) > 1 {
						delete(rest, key)
					}
					child, item = path+"["+name+"]", rest
					break
				}
			}
			byPath[child] = item
		}
	default:
		return nil, true
	}
	return byPath, false
}

func spell(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(cut(text, lineBytes))
	}
	return fmt.Sprint(value)
}
