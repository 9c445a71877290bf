// Package fingerprint gives findings what a baseline tells them apart by: the
// step that failed, and what was seen, without all that differs from run to run.
package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// Add fingerprints the findings of a history. stepKey returns the digest that
// stands for a failed step, or nothing if it is not known.
func Add(findings []reports.Finding, records iter.Seq2[history.Record, error], stepKey func(history.Step) string) error {
	if len(findings) == 0 {
		return nil
	}
	run, err := read(records)
	if err != nil {
		return err
	}
	for i, f := range findings {
		subject := f.Object
		if f.Namespace != "" && run.namespaces[f.Namespace] {
			subject += " in " + f.Namespace
		}
		symptoms := []string{run.steady(subject, keepCounts), run.steady(f.Cause, dropCounts)}
		findings[i].Fingerprint = &reports.Fingerprint{}
		if step, failed := run.stepOf(f); failed {
			findings[i].Fingerprint.Step = stepKey(step)
			symptoms = append(symptoms, run.stepSymptoms(step)...)
		} else {
			symptoms = append(symptoms, run.steady(f.Message, dropCounts), run.steady(f.Headline, dropCounts), run.steady(causeWords(f), dropCounts))
		}
		for j, symptom := range symptoms {
			symptoms[j] = Digest(symptom)
		}
		findings[i].Fingerprint.Symptoms = slices.Compact(slices.Sorted(slices.Values(symptoms)))
	}
	return nil
}

// Digest is short, since it is only compared with the few of one run, check and object.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:4])
}

// run is what a history says about its findings.
type run struct {
	namespace string
	failed    []history.Step
	// chosen are the words of the names that the scenario gave, and namespaces
	// those that it applied objects in. Neither is noise, however it looks.
	chosen, namespaces map[string]bool
}

func read(records iter.Seq2[history.Record, error]) (*run, error) {
	r := &run{chosen: map[string]bool{}, namespaces: map[string]bool{}}
	var applied []history.Ref
	generated := map[history.Ref]bool{}
	for record, err := range records {
		switch step := record.Step; {
		case err != nil:
			return nil, err
		case record.Header != nil:
			r.namespace = record.Header.Namespace
		case record.Change != nil && record.Change.Object != nil && record.Change.Object.GetGenerateName() != "":
			generated[history.RefOf(record.Change.Object)] = true
		case step != nil && step.Phase == history.Failed:
			r.failed = append(r.failed, *step)
		case step != nil && step.Phase == history.Passed && step.Verb == "apply":
			applied = append(applied, step.Objects...)
		}
	}
	for _, ref := range applied {
		if r.namespaces[ref.Namespace] = true; !generated[ref] {
			for _, word := range words.FindAllString(r.withoutNamespace(ref.Namespace+" "+ref.Name), -1) {
				r.chosen[strings.TrimPrefix(word, "-")] = true
			}
		}
	}
	return r, nil
}

// stepOf returns the failed step that a finding stands for. A check's finding has none.
func (r *run) stepOf(f reports.Finding) (history.Step, bool) {
	i := slices.IndexFunc(r.failed, func(step history.Step) bool { return StandsFor(f, step) })
	if i < 0 {
		return history.Step{}, false
	}
	return r.failed[i], true
}

// StandsFor reports whether f is the finding of a failed step.
func StandsFor(f reports.Finding, step history.Step) bool {
	return f.Check == step.Verb && f.Step == graph.StepName(step) && f.File == step.File && f.Line == step.Line
}

// stepSymptoms keep the numbers that a step found, but not those that a command printed.
func (r *run) stepSymptoms(step history.Step) []string {
	symptoms := []string{r.steady(step.Message, keepCounts)}
	for _, detail := range step.Details {
		switch {
		case !strings.HasPrefix(detail, "output: "):
			symptoms = append(symptoms, r.steady(detail, keepCounts))
		case step.Reason != "CommandTimedOut": // how far it got is chance
			symptoms = append(symptoms, r.steady(detail, dropCounts))
		}
	}
	return symptoms
}
