package endstate

import (
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// namer takes out of names and values what differs from run to run.
type namer struct {
	namespace string
	// generated maps a name that the cluster made up to its stem and a star.
	generated map[string]string
}

var token = regexp.MustCompile(`[a-z0-9]+(-[a-z0-9]+)*`)

// newNamer needs the objects in the order of their birth, since the name of a
// pod is generated from that of its ReplicaSet.
func newNamer(w *activity.World, born []*graph.Object, stems map[*graph.Object]string) *namer {
	n := &namer{namespace: w.Header.Namespace, generated: map[string]string{}}
	for _, o := range born {
		parent := w.Parent(o)
		switch stem := stems[o]; {
		case o.Is("Pod") && parent != nil && parent.Is("StatefulSet"):
		case o.Is("Pod", "ReplicaSet") && o.Labels["pod-template-hash"] != "" && strings.Contains(o.Name, "-"+o.Labels["pod-template-hash"]):
			n.generated[o.Name] = o.Name[:strings.Index(o.Name, "-"+o.Labels["pod-template-hash"])] + "-*"
		case stem != "":
			n.generated[o.Name] = n.text(strings.TrimSuffix(stem, "-")) + "-*"
		case o.Is("Node"):
			n.generated[o.Name] = "<node>"
		}
	}
	for _, o := range born {
		if node := o.State.String("spec", "nodeName"); node != "" && o.Is("Pod") {
			n.generated[node] = "<node>"
		}
	}
	return n
}

func (n *namer) ref(o *graph.Object) history.Ref {
	return history.Ref{Group: o.Group, Kind: o.Kind, Namespace: n.text(o.Namespace), Name: n.text(o.Name)}
}

var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<uid>"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`), "<time>"},
	{regexp.MustCompile(`\b[1-9]\d{0,2}(\.\d{1,3}){3}\b`), "<address>"},
	{regexp.MustCompile(`kube-api-access-[a-z0-9]{5}`), "kube-api-access-*"},
	{regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*-----END [A-Z ]+-----`), "<pem>"},
}

func (n *namer) text(text string) string {
	text = token.ReplaceAllStringFunc(text, n.name)
	if n.namespace != "" {
		text = strings.ReplaceAll(text, n.namespace, "${namespace}")
	}
	if strings.Contains(text, "-") || strings.Contains(text, ".") {
		for _, rule := range noise {
			text = rule.pattern.ReplaceAllLiteralString(text, rule.with)
		}
	}
	return text
}

// name replaces a generated name, also at the start of a longer one, as in the
// PVC of a pod's ephemeral volume.
func (n *namer) name(name string) string {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '-') {
		if stem, found := n.generated[name[:end]]; found {
			return stem + name[end:]
		}
	}
	return name
}
