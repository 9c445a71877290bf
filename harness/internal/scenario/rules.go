package scenario

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// The rules here look at which keys are written, not at their values, so they
// hold as well before the variables are known as after.

func blank(n *yamltree.Node) bool {
	return n.Kind == yamltree.Scalar && n.Text == "" || n.Kind == yamltree.List && len(n.Items) == 0
}

func written(n *yamltree.Node, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return n.Get(key) == nil })
}

// filled refuses those of keys that are written but say nothing.
func (d *decoder) filled(n *yamltree.Node, keys ...string) {
	for _, key := range written(n, keys...) {
		value := n.Get(key)
		mayBeNull := !slices.Contains([]string{"apply", "chaos", "steps", "manifests", "run", "command", "match", "merge", "json"}, key)
		if blank(value) || value.Kind == yamltree.Null && !mayBeNull {
			d.errs.Addf(value.Pos, "%s is empty", key)
		}
	}
}

func (d *decoder) require(n *yamltree.Node, in, key string) {
	if n.Get(key) == nil {
		d.errs.Addf(n.Pos, "%s needs the key %q", in, key)
	}
	d.filled(n, key)
}

// oneOf returns the one of keys that n must have, or "".
func (d *decoder) oneOf(n *yamltree.Node, in string, keys ...string) string {
	switch found := written(n, keys...); len(found) {
	case 1:
		return found[0]
	case 0:
		d.errs.Addf(n.Pos, "%s needs one of: %s", in, strings.Join(keys, ", "))
	default:
		d.errs.Addf(n.Pos, "%s has both %s and %s; it takes only one", in, found[0], found[1])
	}
	return ""
}

func (d *decoder) refuse(n *yamltree.Node, why string, keys ...string) {
	for _, key := range written(n, keys...) {
		d.errs.Addf(place(n, n.Pos, []string{key}), "%s %s", key, why)
	}
}

func (d *decoder) labels(n *yamltree.Node, labels map[string]string) {
	for key, value := range labels {
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			d.errs.Addf(place(n, n.Pos, []string{"labels", key}), "%q is not a valid label: %s", key+"="+value, problems[0])
		}
	}
}

func (s *Step) finish(d *decoder, n *yamltree.Node, key string) {
	d.filled(n, d.oneOf(n, key, Verbs...))
	if n.Get("apply") == nil {
		d.refuse(n, "goes only with apply", "with")
	}
}

func (*Overlay) finish(d *decoder, n *yamltree.Node, key string) {
	d.filled(n, d.oneOf(n, key, "merge", "json"))
}

func (s *Settle) finish(d *decoder, n *yamltree.Node, _ string) {
	if s.Lenient {
		d.refuse(n, "cannot go with lenient, which finds nothing", "findings")
	}
}

func (s *Selection) finish(d *decoder, n *yamltree.Node, key string) {
	if key == "hosting" && n.Get("labels") != nil && len(written(n, "object", "objects")) == 0 {
		s.Objects = "Pod" // nothing else is hosted
		d.labels(n, s.Labels)
		return
	}
	by := d.oneOf(n, key, "object", "objects")
	d.filled(n, by)
	if by == "object" {
		d.refuse(n, "go with objects, not with object", "labels")
	}
	d.labels(n, s.Labels)
}

// shortKey lets Kind/name stand for a selection, and for a step that has one.
func (*Selection) shortKey() string { return "object" }

func (i *Install) finish(d *decoder, n *yamltree.Node, key string) {
	if n.Get("run") == nil {
		d.filled(n, d.oneOf(n, key, "manifests", "helm", "olm", "run"))
		d.refuse(n, "goes only with run", "dir", "serviceAccount")
		return
	}
	d.filled(n, "run")
	d.refuse(n, "cannot go with run; give the CRDs as manifests", "helm", "olm")
	i.Dir = cmp.Or(i.Dir, d.dir)
}

func (p *Patch) finish(d *decoder, n *yamltree.Node, key string) {
	p.Selection.finish(d, n, key)
	d.filled(n, d.oneOf(n, key, "merge", "json"))
}

func (c *Condition) finish(d *decoder, n *yamltree.Node, key string) {
	c.Selection.finish(d, n, key)
	d.filled(n, "cel", "match")
	if c.Absent {
		d.refuse(n, "cannot go with absent, which leaves nothing to look at", "match", "cel")
	}
	if c.Count != nil && (c.Absent && *c.Count > 0 || c.Object != "" && *c.Count > 1) {
		d.refuse(n, "is more than this selection can ever hold", "count")
	}
}

func (e *Expect) finish(d *decoder, n *yamltree.Node, key string) {
	if n.Get("file") != nil {
		d.filled(n, "file")
		d.refuse(n, "cannot go with file, which holds the objects", "object", "objects", "labels", "count", "match", "cel", "absent", "log", "operator")
		return
	}
	if n.Get("log") == nil {
		e.Condition.finish(d, n, key)
		d.refuse(n, "goes only with log", "operator")
		return
	}
	d.filled(n, "log")
	d.refuse(n, "cannot go with log; use two steps", "object", "objects", "labels", "namespace", "count", "match", "cel", "absent")
}

func (*Exec) shortKey() string { return "command" }

func (e *Exec) finish(d *decoder, n *yamltree.Node, _ string) {
	if n.Get("pod") != nil {
		d.filled(n, "pod")
		d.refuse(n, "goes only with a local command, not with pod", "dir", "creates", "env")
		return
	}
	d.refuse(n, "goes only with pod", "container", "namespace")
	e.Dir = cmp.Or(e.Dir, d.dir)
}

func (*Suite) shortKey() string { return "command" }

func (s *Suite) finish(d *decoder, _ *yamltree.Node, _ string) { s.Dir = cmp.Or(s.Dir, d.dir) }

func (f *Fault) finish(d *decoder, n *yamltree.Node, key string) {
	d.filled(n, d.oneOf(n, key, faultKinds...))
}

func (r *Requests) finish(*decoder, *yamltree.Node, string) {
	if r.Verb == "*" {
		r.Verb = ""
	}
}

func (a *APIFault) finish(d *decoder, n *yamltree.Node, key string) {
	a.Requests.finish(d, n, key)
	if len(written(n, "status", "delay", "loseReply")) == 0 {
		d.errs.Addf(n.Pos, "%s needs at least one of: status, delay, loseReply", key)
	}
}

func (p *NodePool) finish(d *decoder, n *yamltree.Node, _ string) {
	if n.Get("count") == nil {
		p.Count = 1
	}
	d.labels(n, p.Labels)
}

func (c *StorageClass) finish(*decoder, *yamltree.Node, string) {
	c.Binding = cmp.Or(c.Binding, storagev1.VolumeBindingWaitForFirstConsumer)
	c.Reclaim = cmp.Or(c.Reclaim, corev1.PersistentVolumeReclaimDelete)
}

func (c *Cluster) finish(d *decoder, n *yamltree.Node, _ string) {
	c.Nodes = slices.DeleteFunc(c.Nodes, func(pool NodePool) bool { return pool.Count == 0 })
	seen := map[string]bool{}
	for i, class := range c.StorageClasses {
		if seen[class.Name] && class.Name != "" {
			d.errs.Addf(n.Get("storageClasses").Items[i].Pos, "two storage classes are named %q", class.Name)
		}
		seen[class.Name] = true
	}
}

func (a *StubAnswer) finish(d *decoder, n *yamltree.Node, _ string) {
	if n.Get("cel") != nil {
		d.refuse(n, "cannot go with cel, which gives the body", "body")
	}
}

func (*CheckConfig) shortKey() string { return "level" }

func (f *Finding) finish(d *decoder, n *yamltree.Node, key string) {
	if len(written(n, "check", "step", "object", "reason")) == 0 {
		d.require(n, key, "check")
	}
}

func (c *Catch) finish(d *decoder, n *yamltree.Node, _ string) {
	c.Pos = n.Pos
	if passes := n.Get("passes"); c.Passes {
		d.refuse(n, "cannot go with passes: a control has no finding", "check", "step", "object", "reason")
	} else if passes == nil || passes.Kind != yamltree.Unknown {
		if n.Get("check") == nil {
			d.errs.Addf(n.Pos, "a catches entry needs a check, or passes: true")
		}
		d.filled(n, "check")
	}
}
