// Package reports is the result of running scenarios, and its writers.
package reports

import "time"

// Version is the version of report.json that this release writes.
const Version = 1

// Report is the content of report.json.
type Report struct {
	Version  int    `json:"version"`
	Seatrial string `json:"seatrial"`
	// Shard is set when the report holds one part of the runs.
	Shard *Shard `json:"shard,omitempty"`
	// Interrupted means that a signal ended the command before its last run.
	Interrupted bool `json:"interrupted,omitempty"`
	// MissingShards are the parts that Merge was not given.
	MissingShards []Shard `json:"missingShards,omitempty"`
	// Gaps are the other reasons why a merged report is no full answer.
	Gaps []string `json:"gaps,omitempty"`
	Runs []Run    `json:"runs"`
	// Exploration is set by explore.
	Exploration *Exploration `json:"exploration,omitempty"`
}

// Shard is part Index of Count, from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Split is equal for the shards that divided the same runs in the same way.
	Split string `json:"split,omitempty"`
}

// Verdict is how a run ended.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"         // the operator broke a promise
	Inconclusive Verdict = "inconclusive" // the run shows too little
	Error        Verdict = "error"        // the harness or the cluster broke
	Skipped      Verdict = "skipped"
)

// Run is one run of a scenario.
type Run struct {
	// ID is the scenario's name and its matrix values. Repeats share it.
	ID       string `json:"id"`
	Scenario string `json:"scenario"`
	// File is the scenario's path as the user gave it.
	File   string            `json:"file,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Vars holds the matrix values and the variables that were overridden.
	Vars       map[string]any `json:"vars"`
	Seed       int64          `json:"seed"`
	Repeat     int            `json:"repeat"`
	Backend    string         `json:"backend"`
	Kubernetes string         `json:"kubernetes"`
	// Namespace is the run's own.
	Namespace string  `json:"namespace,omitempty"`
	Verdict   Verdict `json:"verdict"`
	// Blocked marks a skip that nobody asked for: the run lacked something that
	// the scenario or the machine could supply.
	Blocked bool `json:"blocked,omitempty"`
	// Message says why, for any verdict but pass.
	Message  string    `json:"message"`
	Began    time.Time `json:"began,omitzero"`
	Seconds  float64   `json:"seconds"`
	Faults   []Fault   `json:"faults"`
	Findings []Finding `json:"findings"`
	// Doubts are why a run is inconclusive, where the cause lies with an object.
	Doubts []Finding `json:"doubts,omitempty"`
	// Evidence is what a pass rests on, and Unjudged the checks that had nothing to judge.
	Evidence []Evidence `json:"evidence,omitempty"`
	Unjudged []string   `json:"unjudged,omitempty"`
	// Tests are those of the run's suite steps, where their tool wrote JUnit.
	Tests []Test `json:"tests,omitempty"`
	// Proof is set by prove, whose runs are often meant to fail.
	Proof Proof `json:"proof,omitempty"`
	// Emulated lists what stood in for the real thing.
	Emulated []string `json:"emulated,omitempty"`
	Cost     *Cost    `json:"cost,omitempty"`
	// LeftBehind names each object that the clean-up has left on an existing cluster, and says why.
	LeftBehind []string `json:"leftBehind,omitempty"`
	// Dir is the run's folder, relative to the report's, with forward slashes.
	Dir    string `json:"dir,omitempty"`
	Replay string `json:"replay"`
}

// Evidence is why a custom resource counted as done.
type Evidence struct {
	// Object is Kind/name, and Why follows it in a sentence.
	Object string `json:"object"`
	Why    string `json:"why"`
}

// Proof is whether a run ended as its catches entries say. It is empty if the run
// gave no verdict on the operator.
type Proof string

// The proofs.
const (
	ProofHolds  Proof = "holds"
	ProofBroken Proof = "broken"
)

// Fault is what became of one fault.
type Fault struct {
	Name   string `json:"name"`
	Fired  bool   `json:"fired"`
	Healed bool   `json:"healed"`
	// Proof is what was seen when it fired and when it healed.
	Proof []string `json:"proof,omitempty"`
}

// Severity is whether a finding fails its run.
type Severity string

// The severities.
const (
	SeverityFail Severity = "fail"
	SeverityWarn Severity = "warn"
)

// Finding is one broken promise.
type Finding struct {
	// Check is a check's name, or the verb of the step that failed.
	Check    string   `json:"check"`
	Reason   string   `json:"reason"`
	Severity Severity `json:"severity"`
	Step     string   `json:"step"`
	// Object is Kind/name.
	Object      string   `json:"object"`
	Message     string   `json:"message"`
	Explanation []string `json:"explanation"`
	// Headline states the cause, and Facts are the few lines that show it.
	Headline string   `json:"headline,omitempty"`
	Facts    []string `json:"facts,omitempty"`
	// Related are the other objects of the explanation's chain, as Kind/name.
	Related []string `json:"related,omitempty"`
	// Cause is equal for the findings of one run that have one cause.
	Cause string `json:"cause,omitempty"`
	// At is when it was found, and Stalled when progress stopped, in seconds
	// since the run began.
	At      float64 `json:"at,omitempty"`
	Stalled float64 `json:"stalled,omitempty"`
	// File and Line are the place of the step.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Namespace is the object's, unless that is the run's own.
	Namespace string `json:"namespace,omitempty"`
	// Fingerprint is what a baseline knows the finding by, beside its check, reason and object.
	Fingerprint *Fingerprint `json:"fingerprint,omitempty"`
}

// Cost is what the operators needed to get through a run.
type Cost struct {
	// ConvergeSeconds is the time from the end of the first install to the last
	// change before teardown.
	ConvergeSeconds float64 `json:"convergeSeconds"`
	Writes          int     `json:"writes"`
	Restarts        int     `json:"restarts"`
}
