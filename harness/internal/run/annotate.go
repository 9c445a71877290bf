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
	stubs          sync.Map // image to bool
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
			if _, group, _ := strings.Cut(kind, "."); field.Selects(kind, ref.String()) && (group == "" || group == ref.Group) {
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

func (a *annotator) isStub(ref string) bool {
	stub, known := a.stubs.Load(ref)
	if !known {
		image, listed := a.images.Find(ref)
		stub = image.Stub != nil || !listed && a.stubsByDefault
		a.stubs.Store(ref, stub)
	}
	return stub.(bool)
}
