package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// The checks that compare states.
const (
	// SameEndState compares a run that had a fault with clean runs.
	SameEndState = "same-end-state"
	// UpgradeEqualsFresh compares an upgraded run with a fresh install. It allows
	// for the traces of age, and does not count creations and deletions.
	UpgradeEqualsFresh = "upgrade-equals-fresh"
)

// Options says which check compares, and how the scenario has configured it. An
// empty level means fail.
type Options struct {
	Check  string
	Config history.CheckConfig
	// Exact compares with a single run what may well be noise. More runs can then tell.
	Exact bool
}

const shownFields = 8

// Difference is a finding, and the first field that it names, if any.
type Difference struct {
	reports.Finding
	Field field.Path
	// Extra means that the clean states do not have that field.
	Extra bool
}

// Compare finds where got differs from the clean states. What differs among
// those is noise, and is not compared.
func Compare(clean []*State, got *State, options Options) []reports.Finding {
	var findings []reports.Finding
	for _, difference := range Differences(clean, got, options) {
		findings = append(findings, difference.Finding)
	}
	return findings
}

// Differences is Compare, with the fields.
func Differences(clean []*State, got *State, options Options) []Difference {
	if len(clean) == 0 || options.Config.Level == "ignore" {
		return nil
	}
	c := &comparison{Options: options, except: options.Config.Except, aged: options.Check == UpgradeEqualsFresh, baseline: "the clean runs"}
	if c.aged {
		c.baseline = "a fresh install"
	}
	c.clean, c.got = clean, got
	c.detour = !c.aged && got.specs.writes > clean[0].specs.writes
	c.learn()
	names := map[history.Ref]bool{}
	for _, state := range append([]*State{c.got}, c.clean...) {
		for ref := range state.counts {
			names[ref] = true
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(names), graph.CompareRefs) {
		if !c.hides(ref, nil) && !c.compareObjects(ref) && !c.aged && !c.detour {
			c.compareCounts(ref)
		}
	}
	// A pod only repeats what is wrong with its workload, so it comes last.
	slices.SortStableFunc(c.findings, func(a, b Difference) int {
		return cmp.Compare(strings.Index(a.Object, "Pod/"), strings.Index(b.Object, "Pod/"))
	})
	return c.findings
}

type comparison struct {
	Options
	except       field.Exceptions
	aged, detour bool
	baseline     string
	clean        []*State
	got          *State
	// noisy holds the fields that vary among the clean runs, and erratic the kinds
	// whose names do.
	noisy    map[objectField]bool
	erratic  map[string]bool
	findings []Difference
}

type objectField struct {
	ref  history.Ref
	path string
}

func (c *comparison) hides(ref history.Ref, path field.Path) bool {
	return c.except.Hide(ref, path) || c.root(ref).Name != "" && c.except.Hide(c.root(ref), nil)
}

func (c *comparison) root(ref history.Ref) history.Ref {
	return cmp.Or(c.got.above[ref], c.clean[0].above[ref])
}

func (c *comparison) present(state *State, ref history.Ref) []*object {
	objects := state.objects[ref]
	// Old sets that are kept for a rollback share the name of the one in use.
	if busy := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.idle }); len(busy) > 0 {
		return busy
	}
	return objects
}

// compareObjects reports whether it found a difference.
func (c *comparison) compareObjects(ref history.Ref) bool {
	got, want := c.present(c.got, ref), c.present(c.clean[0], ref)
	for _, state := range c.clean[1:] {
		if len(c.present(state, ref)) != len(want) {
			return false
		}
	}
	switch {
	case len(got) != len(want) && (c.anotherMember(ref) || c.detour && c.leftByDetour(ref, want, got)):
		return true // nor do its counts compare
	case len(got) > len(want) && !c.erratic[ref.Kind] && (!c.aged || !keptOnPurpose(got[0])):
		c.report("ObjectExtra", ref, fmt.Sprintf("%s is there, but not in %s", got[0].ref, c.baseline), tally(len(want), len(got)))
	case len(got) < len(want) && (!c.aged || want[0].ref.Kind == "PersistentVolumeClaim" || !keptOnPurpose(want[0])):
		c.report("ObjectMissing", ref, fmt.Sprintf("%s is missing, but is there in %s", ref, c.baseline), tally(len(want), len(got)))
	case len(got) == len(want) && len(got) > 0:
		return c.compareFields(ref, want, got)
	default:
		return false
	}
	return true
}

func tally(want, got int) string { return fmt.Sprintf("expected %d of that name, found %d", want, got) }

func (c *comparison) compareFields(ref history.Ref, wantObjects, gotObjects []*object) bool {
	want, got := values(wantObjects), values(gotObjects)
	paths := slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(key string) bool {
		path, want, got := slices.MaxFunc([]field.Path{want[key].path, got[key].path}, field.Compare), want[key].value, got[key].value
		return same(want, got) || c.incomparable(want, got) || c.got.identities[objectField{ref, key}] || c.noisy[objectField{ref, key}] || c.noisy[objectField{ref, path.Unkeyed().String()}] || c.hides(ref, path) ||
			tellsOfPast(path) || len(c.clean) == 1 && !c.Exact && likelyNoise(path, want, got) ||
			c.anotherLeader(ref, path, want, got) || c.anotherRole(ref, path) ||
			traceOfPast(path, want, got) || c.aged && traceOfAge(ref, path, want) || c.detour && c.traceOfDetour(ref, path, want, got)
	})
	if len(paths) == 0 {
		return false
	}
	// What an object asks for says more than how it is labelled.
	slices.SortStableFunc(paths, func(a, b string) int {
		return cmp.Compare(strings.Index(a, "metadata."), strings.Index(b, "metadata."))
	})
	var lines []string
	for _, path := range paths[:min(len(paths), shownFields)] {
		lines = append(lines, fmt.Sprintf("%s: expected %s, found %s", path, show(want[path].value, "one value"), show(got[path].value, "another")))
	}
	if len(paths) > shownFields {
		lines = append(lines, fmt.Sprintf("and %d more fields", len(paths)-shownFields))
	}
	message := fmt.Sprintf("%s differs from %s in %s", ref, c.baseline, explain.Some(paths))
	c.report("FieldDiffers", ref, message, lines...)
	reported, first := &c.findings[len(c.findings)-1], want[paths[0]].path
	if reported.Field, reported.Extra = first, first == nil; reported.Extra {
		reported.Field = got[paths[0]].path
	}
	return true
}

// same takes an absent field for its zero value, as the API does.
func same(want, got any) bool {
	zero := func(value any) bool { return value == nil || value == false || value == 0.0 }
	return want == got || zero(want) && zero(got)
}

func show(value any, secret string) string {
	if _, isSecret := value.(digest); isSecret {
		return secret
	}
	return field.Show(value)
}

// incomparable are digests under different keys, and a word that only one run
// hid: that depends on when a Secret with it was seen.
func (c *comparison) incomparable(want, got any) bool {
	hidden := func(value any) bool {
		_, isSecret := value.(digest)
		return isSecret || strings.Contains(fmt.Sprint(value), history.Redacted)
	}
	oneKey := c.got.digestKey != "" && !slices.ContainsFunc(c.clean, func(s *State) bool { return s.digestKey != c.got.digestKey })
	return want != nil && got != nil && (hidden(want) != hidden(got) || hidden(want) && !oneKey)
}

// compareCounts finds an object that was made or deleted more often than in any
// clean run. Fewer times is no fault: an operator may skip a state that it never saw.
func (c *comparison) compareCounts(ref history.Ref) {
	var most struct{ lives, made, deleted, disturbed int }
	for _, state := range c.clean {
		n := cmp.Or(state.counts[ref], &count{})
		made, deleted := n.tally(len(n.lives))
		most.lives, most.disturbed = max(most.lives, len(n.lives)), max(most.disturbed, n.disturbed)
		most.made, most.deleted = max(most.made, made), max(most.deleted, deleted)
	}
	// Replacing a pod or a Job, or an object that the fault took, is how an operator recovers.
	if most.made == 0 && c.erratic[ref.Kind] || ref.Kind == "Pod" || ref.Kind == "Job" {
		return
	}
	got := cmp.Or(c.got.counts[ref], &count{})
	made, deleted := got.tally(most.lives)
	allowed := max(0, got.disturbed-most.disturbed)
	var excess []string
	if made > most.made+allowed {
		excess = append(excess, fmt.Sprintf("creations: expected at most %d, found %d", most.made+allowed, made))
	}
	if deleted > most.deleted+allowed {
		excess = append(excess, fmt.Sprintf("deletions: expected at most %d, found %d", most.deleted+allowed, deleted))
	}
	if len(excess) > 0 {
		c.report("CountDiffers", ref, fmt.Sprintf("the operator made or deleted %s more often than in %s", ref, c.baseline), excess...)
	}
}

func (c *comparison) report(reason string, ref history.Ref, message string, lines ...string) {
	finding := reports.Finding{
		Check: c.Check, Reason: reason, Severity: reports.Severity(cmp.Or(c.Config.Level, "fail")), Step: "settle",
		Object: ref.String(), Message: message, Cause: "EndState " + ref.String(), At: c.got.at.Seconds(),
	}
	if root := c.root(ref); root.Name != "" {
		finding.Related, finding.Cause = []string{root.String()}, "EndState "+root.String()
	}
	// An object that this run never had is explained by its resource.
	subject := cmp.Or(c.got.counts[ref], c.got.counts[c.root(ref)], &count{}).last
	finding.Explanation = append(lines, c.got.explainer.Object(subject).Lines...)
	c.findings = append(c.findings, Difference{Finding: finding})
}
