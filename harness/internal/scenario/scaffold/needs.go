package scaffold

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// needs are what a sample takes for granted, as far as the names of its fields tell.
type needs struct {
	// objects are the names that it refers to, and that its file does not create.
	objects []string
	// cluster are the fields that ask for special nodes or storage, or hold a placeholder.
	cluster []string
}

var (
	referring   = regexp.MustCompile(`(?i)(secret|configmap|serviceaccount|claim)(name)?$|(secret|configmap|[a-z]ref(erence)?|^cluster)s?\.name$|[a-z]ref$`)
	demanding   = regexp.MustCompile(`(?i)(^|\.)(storageclass(name)?$|nodeselector\.|nodeaffinity\.|(runtime|priority)classname$|schedulername$|host(network|pid|ipc)$)|requiredduringscheduling|antiaffinitytopologykey$|\.[\w.-]+/(gpu|tpu|neuron)$`)
	placeholder = regexp.MustCompile(`^<.+>$|\{\{.*\}\}|^\(\$.+\)$|^\$\{?[A-Z_]+\}?$`)
)

func needsOf(resource *unstructured.Unstructured, beside []manifest.Document) (n needs) {
	leaves(resource.Object["spec"], nil, func(path []string, leaf any) {
		field := strings.Join(path, ".")
		text, _ := leaf.(string)
		switch {
		case text == "none" || leaf == false || strings.Contains(strings.ToLower(field), "exclude"):
		case demanding.MatchString(field) || placeholder.MatchString(text):
			if len(n.cluster) < 3 && !slices.Contains(n.cluster, "spec."+field) {
				n.cluster = append(n.cluster, "spec."+field)
			}
		case text != "" && referring.MatchString(field) && !slices.Contains(n.objects, text):
			if !slices.ContainsFunc(beside, func(d manifest.Document) bool { return d.Object != resource && d.Object.GetName() == text }) {
				n.objects = append(n.objects, text)
			}
		}
	})
	return n
}

func provides(documents []manifest.Document, name string) bool {
	return slices.ContainsFunc(documents, func(d manifest.Document) bool { return d.Object.GetName() == name })
}

// installs reports whether the installer creates an object of that name in a sample's namespace.
func (p *project) installs(name string, s *sample) bool {
	return slices.ContainsFunc(p.install.documents, func(d manifest.Document) bool {
		return d.Object.GetName() == name && cmp.Or(d.Object.GetNamespace(), p.install.Namespace, runNamespace) == cmp.Or(s.Object.GetNamespace(), runNamespace)
	})
}

// companion finds a file near a sample that creates a Secret or the like of that name, and nothing that runs.
func (p *project) companion(s *sample, name string) *sample {
	passive := []string{"Secret", "ConfigMap", "ServiceAccount"}
	for _, file := range bestFirst(p.holding(passive...), func(file string) int { return shared(file, s.file) }) {
		near := shared(file, s.file) > 0 || path.Dir(file) == path.Dir(s.file)
		if !near || slices.ContainsFunc(p.kinds[file], func(kind string) bool { return !slices.Contains(passive, kind) }) {
			continue
		}
		documents, err := p.read(file)
		usable := err == nil && !slices.ContainsFunc(documents, func(d manifest.Document) bool {
			return d.Check() != nil || d.Object.GetNamespace() != s.Object.GetNamespace()
		})
		if usable && provides(documents, name) {
			return &sample{Document: documents[0], file: file, with: documents}
		}
	}
	return nil
}

var watchVariable = regexp.MustCompile(`WATCH.*NAMESPACE|NAMESPACE.*WATCH`)

// watchedNamespace reports whether the operator sees only one namespace: its
// environment says so, or no ClusterRole that is bound names the kind's group.
// An empty namespace is the run's.
func (p *project) watchedNamespace(group string) (namespace string, only bool) {
	own := cmp.Or(p.operator.workload.GetNamespace(), p.install.Namespace)
	for _, env := range mapsAt(p.operator.spec, "env") {
		if value := textAt(env, "value"); !watchVariable.MatchString(textAt(env, "name")) {
			continue
		} else if len(validation.IsDNS1123Label(value)) == 0 {
			own, only = value, true
		} else {
			only = only || textAt(env, "valueFrom", "fieldRef", "fieldPath") == "metadata.namespace"
		}
	}
	var clusterWide []manifest.Document
	for _, binding := range ofKind(p.install.documents, "ClusterRoleBinding") {
		for _, role := range ofKind(p.install.documents, "ClusterRole") {
			if role.GetName() == textAt(binding.Object, "roleRef", "name") {
				clusterWide = append(clusterWide, manifest.Document{Object: role})
			}
		}
	}
	everywhere := permittedGroups(clusterWide)
	only = only || p.install.Bundle == "" && permittedGroups(p.install.documents)[group] && !everywhere[group] && !everywhere["*"]
	if own == runNamespace {
		own = ""
	}
	return own, only
}

func (p *project) moveToWatchedNamespace(s *sample, group string) {
	namespace, only := p.watchedNamespace(group)
	for _, document := range s.with {
		version, _ := p.install.crds.Version(document)
		if only && document.Object.GetNamespace() != namespace && (version == nil || version.Namespaced) {
			document.Object.SetNamespace(namespace)
			s.inline = true
		}
	}
}
