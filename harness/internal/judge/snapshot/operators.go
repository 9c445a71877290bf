package snapshot

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// suspect is a workload that may reconcile some custom kinds.
type suspect struct {
	history.Ref
	object graph.Fields
	// names are its own and those of its images, in lower case.
	names string
	rules []graph.Fields
}

var (
	operatorLike = regexp.MustCompile(`operator|controller|manager`)
	auxiliary    = regexp.MustCompile(`webhook|admission|inject|cert-controller|metrics|exporter|dashboard|console`)
	// commonWord is a part of an API group that tells nothing of whose it is.
	commonWord = regexp.MustCompile(`^(.{0,3}|apps|core|tech|cloud|x-k8s|kubernetes|cluster|operator|operators|config|example|github)$`)
)

// NamedLikeOperator reports whether a name is one that operators' pods have.
func NamedLikeOperator(name string) bool { return operatorLike.MatchString(name) }

// mentionsKind reports whether text has the name of a kind in it, or a telling word of its group.
func mentionsKind(text string, kind schema.GroupKind) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(append(strings.Split(kind.Group, "."), strings.ToLower(kind.Kind)), func(word string) bool {
		return !commonWord.MatchString(word) && strings.Contains(text, word)
	})
}

// customKinds are those of which an instance was read, or owns something.
func (s *Snapshot) customKinds() []schema.GroupKind {
	kinds := map[schema.GroupKind]bool{}
	for ref, object := range s.objects {
		kinds[groupKind(ref)] = true
		for _, owner := range object.List("metadata", "ownerReferences") {
			kinds[schema.GroupKind{Group: groupOf(owner), Kind: owner.String("kind")}] = true
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(kinds)), func(kind schema.GroupKind) bool { return !IsCustom(kind.Group) })
}

// workloads returns the Deployments and StatefulSets, with their RBAC permissions.
func (s *Snapshot) workloads() (all []*suspect) {
	rules := map[history.Ref][]graph.Fields{}
	for ref, binding := range s.objects {
		if ref.Group != "rbac.authorization.k8s.io" {
			continue
		}
		role := history.Ref{Group: ref.Group, Kind: binding.String("roleRef", "kind"), Name: binding.String("roleRef", "name")}
		if role.Kind == "Role" {
			role.Namespace = ref.Namespace
		}
		for _, subject := range binding.List("subjects") {
			account := history.Ref{Kind: subject.String("kind"), Namespace: cmp.Or(subject.String("namespace"), ref.Namespace), Name: subject.String("name")}
			rules[account] = append(rules[account], s.objects[role].List("rules")...)
		}
	}
	for ref, object := range s.objects {
		if ref.Group != "apps" || ref.Kind != "Deployment" && ref.Kind != "StatefulSet" {
			continue
		}
		pod := object.Map("spec", "template", "spec")
		account := history.Ref{Kind: "ServiceAccount", Namespace: ref.Namespace, Name: cmp.Or(pod.String("serviceAccountName"), "default")}
		found := &suspect{Ref: ref, object: object, names: ref.Name, rules: rules[account]}
		for _, container := range pod.List("containers") {
			found.names += " " + strings.ToLower(container.String("image"))
		}
		all = append(all, found)
	}
	slices.SortFunc(all, func(a, b *suspect) int { return graph.CompareRefs(a.Ref, b.Ref) })
	return all
}

// mayWrite reports whether a rule lets it change resources of a kind, or their status.
// With anyGroup, a rule for all groups counts too.
func (s *Snapshot) mayWrite(w *suspect, kind schema.GroupKind, anyGroup bool) bool {
	if len(w.rules) == 0 {
		return false
	}
	guessed, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	plural := append(slices.Clip(s.kinds[kind].Spellings), guessed.Resource)[0]
	has := func(rule graph.Fields, key string, wanted ...string) bool {
		return slices.ContainsFunc(rule.Strings(key), func(value string) bool { return slices.Contains(wanted, value) })
	}
	return slices.ContainsFunc(w.rules, func(rule graph.Fields) bool {
		return (has(rule, "apiGroups", kind.Group) || anyGroup && has(rule, "apiGroups", "*")) &&
			has(rule, "resources", "*", "*/status", plural, plural+"/status") && has(rule, "verbs", "*", "update", "patch")
	})
}

// likelihood is how much speaks for a workload as the operator of a kind, its log aside.
func (s *Snapshot) likelihood(w *suspect, kind schema.GroupKind) int {
	named := operatorLike.MatchString(w.names)
	score := 0
	if s.mayWrite(w, kind, false) {
		score += 8
	}
	if named && mentionsKind(w.names, kind) {
		score += 4
	}
	if score > 0 && named {
		score++
	}
	if score > 0 && auxiliary.MatchString(w.Name) {
		score -= 2
	}
	return score
}

// suspects are the workloads whose logs are worth reading: the likeliest operators
// of each kind and, if a kind has none, a few others that are named like operators.
func (s *Snapshot) suspects() (found []*suspect) {
	const mostUnknown = 10
	all := slices.DeleteFunc(s.workloads(), func(w *suspect) bool { return len(w.rules) == 0 && !operatorLike.MatchString(w.names) })
	chosen, orphaned := map[*suspect]bool{}, false
	for _, kind := range s.customKinds() {
		likeliest := best(all, func(w *suspect) int { return s.likelihood(w, kind) })
		orphaned = orphaned || len(likeliest) == 0
		for _, w := range likeliest[:min(len(likeliest), mostUnknown)] {
			chosen[w] = true
		}
	}
	unknown := 0
	for _, w := range all {
		if !chosen[w] && orphaned && unknown < mostUnknown && w.Namespace != "kube-system" && operatorLike.MatchString(w.names) {
			chosen[w] = true
			unknown++
		}
		if chosen[w] {
			found = append(found, w)
		}
	}
	return found
}

// best returns those with the highest score, if that is above zero.
func best(all []*suspect, score func(*suspect) int) (found []*suspect) {
	highest := 1
	for _, w := range all {
		switch n := score(w); {
		case n > highest:
			highest, found = n, []*suspect{w}
		case n == highest:
			found = append(found, w)
		}
	}
	return found
}

// operatorsOf returns the likeliest operators of a kind. A log that names the kind counts too.
func (v *view) operatorsOf(kind schema.GroupKind) []*suspect {
	return best(v.suspects, func(w *suspect) int {
		score := v.snapshot.likelihood(w, kind)
		if score == 0 && slices.ContainsFunc(v.snapshot.podsOf(w), func(pod history.Ref) bool {
			return slices.ContainsFunc(v.snapshot.logs[pod], func(line Line) bool {
				return strings.Contains(line.Text, kind.Group) || graph.Names(line.Text, kind.Kind) && !commonWord.MatchString(strings.ToLower(kind.Kind))
			})
		}) {
			return 4
		}
		return score
	})
}

// nobodyMayWrite reports whether it is certain that no workload could reconcile a kind.
func (s *Snapshot) nobodyMayWrite(kind schema.GroupKind) bool {
	const rbac = "rbac.authorization.k8s.io"
	return s.Sees(schema.GroupKind{Group: rbac, Kind: "ClusterRoleBinding"}, "") && s.Sees(schema.GroupKind{Group: rbac, Kind: "ClusterRole"}, "") &&
		s.Sees(schema.GroupKind{Group: "apps", Kind: "Deployment"}, "") &&
		!slices.ContainsFunc(s.workloads(), func(w *suspect) bool { return s.mayWrite(w, kind, true) })
}

func (s *Snapshot) podsOf(w *suspect) (pods []history.Ref) {
	selector := w.object.Map("spec", "selector", "matchLabels")
	for ref, pod := range s.objects {
		if ref.Kind != "Pod" || ref.Namespace != w.Namespace {
			continue
		}
		selected := len(selector) > 0
		for key := range selector {
			selected = selected && pod.String("metadata", "labels", key) == selector.String(key)
		}
		if selected {
			pods = append(pods, ref)
		}
	}
	slices.SortFunc(pods, graph.CompareRefs)
	return pods
}

// OtherNamespaces are those of the likely operators and of the webhooks.
func (s *Snapshot) OtherNamespaces() []string {
	found := map[string]bool{}
	for _, w := range s.suspects() {
		found[w.Namespace] = true
	}
	for _, object := range s.objects {
		for _, service := range webhookServices(object) {
			found[service.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Container is one whose log is worth reading.
type Container struct {
	Namespace, Pod, Name string
	// Restarted means that there is an earlier log too.
	Restarted bool
}

// OperatorContainers are those of the likely operators.
func (s *Snapshot) OperatorContainers() (found []Container) {
	const mostPods = 5
	for _, w := range s.suspects() {
		pods := s.podsOf(w)
		for _, ref := range pods[:min(len(pods), mostPods)] {
			pod := s.objects[ref]
			for _, container := range pod.List("spec", "containers") {
				name := container.String("name")
				restarted := slices.ContainsFunc(pod.List("status", "containerStatuses"), func(status graph.Fields) bool {
					return status.String("name") == name && status.Int("restartCount") > 0
				})
				if !strings.Contains(name, "proxy") && pod.String("status", "phase") != "Pending" {
					found = append(found, Container{ref.Namespace, ref.Name, name, restarted})
				}
			}
		}
	}
	return found
}
