package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/matcher"
)

// annotator adds to each change what only the scenario knows, so that the judge
// needs nothing but the history.
type annotator struct {
	history.Recorder
	// rules are the entries of ready, by the kind that they are for.
	rules  map[string]rule
	images cluster.Images
	// stubsByDefault means that an image with no entry is a stub.
	stubsByDefault bool
	// known holds the keys of rules for which an object or a CRD has been seen.
	known sync.Map
	stubs sync.Map // image to bool
}

type rule struct {
	text      string
	condition *matcher.Condition
}

func (r *run) newAnnotator() (*annotator, error) {
	a := &annotator{Recorder: r.history, rules: map[string]rule{}, images: r.images, stubsByDefault: r.runner.Backend.Traits().StubsByDefault}
	for kind, text := range r.scenario.Ready {
		condition, err := matcher.Compile(scenario.Condition{CEL: text}, r.scenario.Vars)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.scenario.At("ready", kind), err)
		}
		a.rules[kind] = rule{text, condition}
	}
	return a, nil
}

func (a *annotator) Record(record history.Record) {
	if change := record.Change; change != nil {
		ref := history.RefOf(change.Object)
		for _, kind := range slices.Sorted(maps.Keys(a.rules)) {
			if spec := graph.Fields(change.Object.Object).Map("spec"); kube.IsCRD(change.Object) && isKind(kind, spec.String("group"), spec.String("names", "kind")) {
				a.known.Store(kind, true)
			}
			if isKind(kind, ref.Group, ref.Kind) {
				a.known.Store(kind, true)
				// A field that is not there yet is an error, and so not ready.
				change.Ready = &history.Readiness{Rule: a.rules[kind].text, Holds: a.rules[kind].condition.Eval([]*unstructured.Unstructured{change.Object}, nil) == nil}
			}
		}
		if ref.Group == "" && ref.Kind == "Pod" {
			for _, container := range graph.Fields(change.Object.Object).List("spec", "containers") {
				if image := container.String("image"); a.isStub(image) {
					change.Stubs = append(change.Stubs, image)
				}
			}
		}
	}
	a.Recorder.Record(record)
}

// isKind reports whether a key of ready, which is Kind or Kind.group, names that kind.
func isKind(key, group, kind string) bool {
	_, wanted, _ := strings.Cut(key, ".")
	return field.Selects(key, kind) && (wanted == "" || wanted == group)
}

// unusedRule finds a misspelt kind, whose rule would otherwise be passed over in silence.
func (r *run) unusedRule() error {
	for _, kind := range slices.Sorted(maps.Keys(r.scenario.Ready)) {
		if _, known := r.annotated.known.Load(kind); !known && !r.failed() {
			return fmt.Errorf("%s: ready names the kind %q, and the run has seen no such kind", r.scenario.At("ready", kind), kind)
		}
	}
	return nil
}

func (a *annotator) isStub(ref string) bool {
	stub, known := a.stubs.Load(ref)
	if !known {
		image, listed := a.images.Find(ref)
		stub = image.Stub != nil || !listed && a.stubsByDefault
		a.stubs.Store(ref, stub)
	}
	return stub.(bool)
}
