package endstate

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// namer takes out of names and values what the history shows to be the run's own:
// its namespace, generated names, UIDs, addresses and times. What merely looks
// like one of those stays, and is compared unless the clean runs differ in it.
type namer struct {
	world *activity.World
	// generated maps a name or a hash that was made up to what stands for it.
	generated map[string]string
	addresses map[string]bool
	// specs are those of the custom resources, as text. What they hold is data.
	specs strings.Builder
}

func newNamer(w *activity.World) *namer {
	return &namer{world: w, generated: map[string]string{}, addresses: map[string]bool{}}
}

// observe notes the addresses that the cluster gives out.
func (n *namer) observe(object graph.Fields) {
	for _, address := range []string{object.String("status", "podIP"), object.String("status", "hostIP"), object.String("spec", "clusterIP")} {
		n.addresses[address] = true
	}
	for _, entry := range slices.Concat(object.List("status", "loadBalancer", "ingress"), object.List("status", "addresses")) {
		n.addresses[cmp.Or(entry.String("ip"), entry.String("address"))] = true
	}
	if node := object.String("spec", "nodeName"); node != "" && object.String("kind") == "Pod" {
		n.generated[node] = "<node>"
	}
}

var (
	token = regexp.MustCompile(`[a-z0-9]+(-[a-z0-9]+)*`)
	// hashInName is the hash of a template, which may hold the namespace or a password.
	hashInName = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{6,10}|[0-9a-f]{8,16})\b`)
)

// learn needs the objects in the order of their birth, since the name of a pod is
// generated from that of its ReplicaSet.
func (n *namer) learn(born []birth) {
	for _, o := range born {
		// Each test gets a random one, in no set order.
		if o.Is("Namespace") && o.inSuite && !o.Creator.Known() {
			n.generated[o.Name] = "<test-namespace>"
		}
	}
	for _, o := range born {
		parent, templateHash := n.world.Parent(o.Object), "-"+o.Labels["pod-template-hash"]
		if o.Custom && parent == nil {
			fmt.Fprint(&n.specs, o.first["spec"], o.State["spec"])
			continue
		}
		switch stem := o.first.String("metadata", "generateName"); {
		case o.Is("Pod") && parent != nil && parent.Is("StatefulSet"):
		case o.Is("Pod", "ReplicaSet") && templateHash != "-" && strings.Contains(o.Name, templateHash):
			n.generated[o.Name] = n.text(o.Name[:strings.Index(o.Name, templateHash)]) + "-*"
		case stem != "":
			n.generated[o.Name] = n.text(strings.TrimSuffix(stem, "-")) + "-*"
		case o.Is("Node"):
			n.generated[o.Name] = "<node>"
		default:
			for _, hash := range hashInName.FindAllStringSubmatch(o.Name, -1) {
				if (strings.ContainsAny(hash[1], "0123456789") || len(hash[1]) > 7) && !strings.Contains(n.specs.String(), hash[1]) {
					n.generated[hash[1]] = "*"
				}
			}
		}
	}
}

func (n *namer) ref(o *graph.Object) history.Ref {
	return history.Ref{Group: o.Group, Kind: o.Kind, Namespace: n.text(o.Namespace), Name: n.text(o.Name)}
}

var (
	uid       = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`)
	address   = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`)
	tokenName = regexp.MustCompile(`kube-api-access-[a-z0-9]{5}`)
)

// value leaves an image as it is.
func (n *namer) value(path field.Path, text string) string {
	if path.Leaf() == "image" {
		return text
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && n.isNow(number) {
		return "<time>"
	}
	return n.text(text)
}

func (n *namer) text(text string) string {
	replace := func(pattern *regexp.Regexp, with string, own func(string) bool) {
		text = pattern.ReplaceAllStringFunc(text, func(found string) string {
			if own(found) {
				return with
			}
			return found
		})
	}
	if strings.ContainsAny(text, "-.") {
		replace(uid, "<uid>", func(found string) bool { return n.world.ByUID(types.UID(found)) != nil })
		replace(timestamp, "<time>", n.isOwnTime)
		replace(address, "<address>", func(found string) bool { return n.addresses[found] })
		text = tokenName.ReplaceAllLiteralString(text, "kube-api-access-*")
	}
	if namespace := n.world.Namespace; namespace != "" {
		text = strings.ReplaceAll(text, namespace, "${namespace}")
	}
	return token.ReplaceAllStringFunc(text, n.name)
}

// longAgo is before the run, in any time zone.
const longAgo = 24 * time.Hour

// isOwnTime reports whether a time is of the run or later, as an expiry is, and not from a spec.
func (n *namer) isOwnTime(text string) bool {
	day, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil && n.world.Header.Began.Sub(day) < 2*longAgo && !strings.Contains(n.specs.String(), text)
}

// isNow reports whether a number is a time of the run, in seconds or a finer unit.
func (n *namer) isNow(number float64) bool {
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(perSecond float64) bool {
		return math.Abs(number/perSecond-float64(n.world.Header.Began.Unix())) < longAgo.Seconds()
	})
}

// name replaces a generated name, also at the start of a longer one, as in the
// PVC of a pod's ephemeral volume, and a hash wherever it stands.
func (n *namer) name(name string) string {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '-') {
		if stem, found := n.generated[name[:end]]; found {
			return stem + name[end:]
		}
	}
	if first, rest, more := strings.Cut(name, "-"); more {
		return first + "-" + n.name(rest)
	}
	return name
}
