package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// Grace is how long nothing must have moved before a resource that is merely
// unready counts as stuck.
const Grace = 10 * time.Second

// Query says what to explain.
type Query struct {
	// Namespace is empty for all.
	Namespace string
	// ClusterScoped adds the resources without a namespace to those of Namespace.
	ClusterScoped bool
	// Kind is spelt as for kubectl. Without it, every custom resource is looked at.
	Kind, Name string
}

// Result is the answer to a Query.
type Result struct {
	// Findings of severity fail are the stuck resources.
	Findings []reports.Finding
	// Looked counts the resources that were looked at.
	Looked int
	// Scope is where, as in "in the namespace db".
	Scope string
	// Changing are those that are not ready, but have moved within Grace.
	Changing []string
	Gaps     []Gap
}

// Stuck reports whether anything is.
func (r Result) Stuck() bool {
	return slices.ContainsFunc(r.Findings, func(f reports.Finding) bool { return f.Severity == reports.SeverityFail })
}

// Blind reports whether something may be stuck out of sight.
func (r Result) Blind() bool {
	return slices.ContainsFunc(r.Gaps, func(gap Gap) bool { return gap.Hides })
}

// Explain finds what is stuck, and why. It is an error if a name fits nothing
// that could have been seen.
func (s *Snapshot) Explain(query Query) (Result, error) {
	v := s.view()
	result := Result{Gaps: slices.Clone(s.gaps)}
	if result.Scope = "in all namespaces"; query.Namespace != "" {
		result.Scope = "in the namespace " + query.Namespace
	}
	subjects := v.subjects(query)
	if query.Name != "" && len(subjects) == 0 && !result.Blind() {
		return result, v.notFound(query)
	}
	explainer := explain.New(v.World, v.now, nil, nil)
	operators := map[schema.GroupKind]explain.Evidence{}
	for _, o := range subjects {
		root := cmp.Or(v.Root(o), o)
		kind := groupKind(root.Ref)
		evidence, known := operators[kind]
		if !known && root.Custom {
			evidence = v.evidence(kind)
			operators[kind] = evidence
		}
		evidence.Lines = v.lines[root]
		_, assumed := v.assumed[o]
		if evidence.Unread = assumed; assumed {
			result.Gaps = append(result.Gaps, Gap{What: o.Kind + " objects", Why: "only what they own was read", Hides: true})
		} else {
			result.Looked++
		}
		switch diagnosis := explainer.Diagnose(o, evidence); {
		case diagnosis == nil:
		case !diagnosis.Certain && v.sure && v.now-diagnosis.Stalled < Grace:
			result.Changing = append(result.Changing, o.String())
		default:
			result.Findings = append(result.Findings, finding("converges", reports.SeverityFail, o, diagnosis))
		}
	}
	result.Findings = append(result.Findings, v.warnings(explainer, query, result.Findings, operators)...)
	for i := range result.Findings {
		s.conceal(&result.Findings[i])
	}
	slices.SortFunc(result.Gaps, func(a, b Gap) int { return cmp.Or(strings.Compare(a.Why, b.Why), strings.Compare(a.What, b.What)) })
	result.Gaps = slices.Compact(result.Gaps)
	return result, nil
}

// subjects are the named objects, or else the top-level custom resources. A
// workload whose owners are out of sight stands for the resource above it.
func (v *view) subjects(query Query) []*graph.Object {
	found := graph.Set{}
	for o := range v.Live() {
		_, assumed := v.assumed[o]
		switch {
		case query.Namespace != "" && o.Namespace != query.Namespace && (o.Namespace != "" || !query.ClusterScoped && query.Name == ""):
		case query.Kind != "":
			found.Put(o, (query.Name == "" || o.Name == query.Name) && v.snapshot.Spells(query.Kind, groupKind(o.Ref)) && (!assumed || o.Custom || o.IsWorkload()))
		default:
			found.Put(o, o.Custom && v.Root(o) == o || assumed && o.Is("StatefulSet", "Job"))
		}
	}
	return found.Sorted()
}

// Spells reports whether text names a kind in one of kubectl's ways.
func (s *Snapshot) Spells(text string, kind schema.GroupKind) bool {
	name, group, _ := strings.Cut(strings.ToLower(text), ".")
	plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	known := name == singular.Resource || name == plural.Resource || slices.Contains(s.kinds[kind].Spellings, name) || shortNames[name] == kind.Kind
	_, unversioned, _ := strings.Cut(group, ".")
	return known && (strings.HasPrefix(kind.Group, group) || unversioned == kind.Group)
}

// shortNames serve a dump, which has no discovery.
var shortNames = map[string]string{
	"po": "Pod", "deploy": "Deployment", "sts": "StatefulSet", "ds": "DaemonSet", "rs": "ReplicaSet", "pvc": "PersistentVolumeClaim", "svc": "Service", "ns": "Namespace",
}

func (v *view) notFound(query Query) error {
	where := ""
	if query.Namespace != "" {
		where = " in the namespace " + query.Namespace
	}
	var others []string
	for _, o := range v.subjects(Query{Kind: query.Kind}) {
		others = append(others, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
	}
	if len(others) > 0 {
		where += "; of that kind there are " + explain.Some(others)
	}
	return fmt.Errorf("there is no %s/%s%s", query.Kind, query.Name, where)
}

func (v *view) evidence(kind schema.GroupKind) explain.Evidence {
	evidence := explain.Evidence{ExpectsStatus: v.snapshot.kinds[kind].HasStatus}
	for _, suspect := range v.operatorsOf(kind) {
		evidence.Operators = append(evidence.Operators, v.operators[suspect])
	}
	evidence.NoOperator = len(evidence.Operators) == 0 && v.snapshot.nobodyMayWrite(kind)
	return evidence
}

// warnings are what has made nothing stuck yet: an operator that is down, and objects that two installers claim.
func (v *view) warnings(explainer *explain.Explainer, query Query, stuck []reports.Finding, operators map[schema.GroupKind]explain.Evidence) (found []reports.Finding) {
	for _, op := range v.Operators {
		needed := slices.ContainsFunc(slices.Collect(maps.Values(operators)), func(e explain.Evidence) bool { return slices.Contains(e.Operators, op) })
		blamed := slices.ContainsFunc(stuck, func(f reports.Finding) bool { return strings.HasSuffix(f.Cause, " "+op.Ref().String()) })
		if diagnosis := explainer.DiagnoseOperator(op); diagnosis != nil && needed && !blamed {
			found = append(found, finding("converges", reports.SeverityWarn, v.Get(op.Objects[0]), diagnosis))
		}
	}
	for _, o := range explainer.Contested() {
		if query.Name == "" && (query.Namespace == "" || o.Namespace == "" || o.Namespace == query.Namespace) {
			found = append(found, finding("single-installer", reports.SeverityWarn, o, explainer.DiagnoseContest(o)))
		}
	}
	return found
}

func (s *Snapshot) conceal(f *reports.Finding) {
	clean := func(text string) string { return redact.WithoutDigests(s.credentials.Text(text)) }
	f.Message, f.Headline = clean(f.Message), clean(f.Headline)
	for _, lines := range [][]string{f.Explanation, f.Facts} {
		for i, line := range lines {
			lines[i] = clean(line)
		}
	}
}

func finding(check string, severity reports.Severity, o *graph.Object, d *explain.Diagnosis) reports.Finding {
	f := reports.Finding{
		Check: check, Severity: severity, Reason: d.Reason, Cause: d.Cause(), Object: o.String(), Namespace: o.Namespace,
		Message: d.Message, Headline: d.Headline, Explanation: d.Lines, Facts: d.Facts,
	}
	for _, ref := range d.Related {
		if ref != o.Ref && !slices.Contains(f.Related, ref.String()) {
			f.Related = append(f.Related, ref.String())
		}
	}
	return f
}
