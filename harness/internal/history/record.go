// Package history is the record of a run: its format, and a log that streams
// it to disk. Checks and explanations see nothing else.
package history

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Version is the version of the format that this release writes.
const Version = 2

// Record is one line of a history. Exactly one of its pointers is set. Records
// are shared between readers and never changed.
type Record struct {
	// At is the time since the run began. It never decreases.
	At time.Duration `json:"at"`

	Header   *Header   `json:"header,omitempty"`
	Change   *Change   `json:"change,omitempty"`
	Request  *Request  `json:"request,omitempty"`
	Operator *Operator `json:"operator,omitempty"`
	Line     *Line     `json:"line,omitempty"`
	Step     *Step     `json:"step,omitempty"`
	Fault    *Fault    `json:"fault,omitempty"`
	Mark     *Mark     `json:"mark,omitempty"`
	Test     *Test     `json:"test,omitempty"`
}

// Header is the first record.
type Header struct {
	Version   int                    `json:"version"`
	Run       string                 `json:"run"`
	Began     time.Time              `json:"began"`
	Namespace string                 `json:"namespace"`
	Timeout   time.Duration          `json:"timeout"`
	Quiet     time.Duration          `json:"quiet"`
	Checks    map[string]CheckConfig `json:"checks,omitempty"`
	// DigestKey is a fingerprint of the key behind the digests of credentials. They
	// compare across histories in which it is equal and not empty.
	DigestKey string `json:"digestKey,omitempty"`
	// Shared means that the cluster has other users, and perhaps other operators.
	Shared bool `json:"shared,omitempty"`
}

// CheckConfig is how a scenario has configured a check.
type CheckConfig struct {
	// Level is fail, warn or ignore; empty keeps the check's default.
	Level  string      `json:"level,omitempty"`
	Except []Exception `json:"except,omitempty"`
}

// Exception hides the objects Kind/name, or one field of them, from a check.
type Exception struct {
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
}

// FindingPattern describes findings. Empty fields match anything.
type FindingPattern struct {
	Check  string `json:"check,omitempty"`
	Step   string `json:"step,omitempty"`
	Object string `json:"object,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Ref names an object.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// RefOf names obj.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// String is Kind/name, as scenarios and findings spell it.
func (r Ref) String() string {
	if r.Name == "" {
		return r.Kind
	}
	return r.Kind + "/" + r.Name
}

// ChangeType is what happened to an object.
type ChangeType string

// The types of change.
const (
	Existed  ChangeType = "existed" // it was there before the first step
	Added    ChangeType = "added"
	Modified ChangeType = "modified"
	Deleted  ChangeType = "deleted"
)

// Change is a new state of an object of any kind, core Events and Leases too.
// Changes of one kind are in order. Those of different kinds, and a change and
// the Request that made it, may come in either order: join them by UID and
// resourceVersion.
type Change struct {
	Type ChangeType `json:"type"`
	// Resource is the plural that requests use for this kind.
	Resource string `json:"resource"`
	// Manager is the field manager that wrote last, where the object tells.
	Manager string `json:"manager,omitempty"`
	// Object is whole, but for managedFields, the descriptions in a CRD, and the
	// values of a Secret, which are digests. On disk, a marker with such a digest
	// stands for each other credential.
	Object *unstructured.Unstructured `json:"object"`
	// Ready is set for a kind of which the scenario says what ready means.
	Ready *Readiness `json:"ready,omitempty"`
	// Stubs are those of a pod's images that a stub stands in for.
	Stubs []string `json:"stubs,omitempty"`
}

// Readiness is what a scenario's rule says of one state of an object.
type Readiness struct {
	Rule  string `json:"rule"`
	Holds bool   `json:"holds"`
}

// Request is a request of an operator, recorded when its reply is known: for a
// watch or an exec, when the stream opens.
type Request struct {
	Operator string `json:"operator"`
	// Instance is the pod's name, or the operator's for a local process.
	Instance string `json:"instance,omitempty"`
	// Verb is as RBAC spells it; get with a Path for a URL that is no resource.
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	// Name is also known for a create.
	Name string `json:"name,omitempty"`
	Path string `json:"path,omitempty"`

	Took   time.Duration `json:"took"`
	DryRun bool          `json:"dryRun,omitempty"`
	// Code is the API server's status, or the one that a fault made up; 0 if
	// there was no answer. Reason and Message are those of a rejection.
	Code    int    `json:"code"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// UID and ResourceVersion are those of the single object in the reply. A
	// write that changed nothing returns a version that was known before.
	UID             types.UID `json:"uid,omitempty"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`
	// Holder is who holds the leader lock that a write left behind.
	Holder string `json:"holder,omitempty"`
	// Cached marks a list or watch that an old cache may answer.
	Cached bool `json:"cached,omitempty"`
	// Fault names the fault that failed or delayed it, or lost its reply.
	Fault string `json:"fault,omitempty"`
}

// OperatorEvent is a turn in an operator's life.
type OperatorEvent string

// The turns. The first three are recorded as the step begins.
const (
	Installing   OperatorEvent = "installing"
	Upgrading    OperatorEvent = "upgrading"
	Uninstalling OperatorEvent = "uninstalling"
	Installed    OperatorEvent = "installed" // the install or upgrade returned; Objects is set
	Uninstalled  OperatorEvent = "uninstalled"
	Started      OperatorEvent = "started" // an instance began; may trail its first requests
	Exited       OperatorEvent = "exited"  // an instance ended; may trail its successor's first requests
)

// InstalledBySuite is the installer of an operator that the user's own tests have installed.
const InstalledBySuite = "suite"

// Operator is a turn in the life of an operator under test.
type Operator struct {
	Name  string        `json:"name"`
	Event OperatorEvent `json:"event"`
	// Installer is manifests, helm, olm, run or suite.
	Installer string `json:"installer,omitempty"`
	// Unproxied means that its requests cannot be recorded on this backend.
	Unproxied bool `json:"unproxied,omitempty"`
	// Objects are what the installer wrote.
	Objects  []Ref  `json:"objects,omitempty"`
	Instance string `json:"instance,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
	// Stopped means that the instance was told to end: its pod was being
	// deleted, or the harness signalled it.
	Stopped bool `json:"stopped,omitempty"`
}

// Line is a line of an operator's log.
type Line struct {
	Operator string `json:"operator"`
	Instance string `json:"instance,omitempty"`
	Text     string `json:"text"`
}

// StepPhase is how far a step is.
type StepPhase string

// The phases. An always step can fail long after it has passed.
const (
	Began  StepPhase = "began"
	Passed StepPhase = "passed"
	Failed StepPhase = "failed"
)

// Step is the start or the end of a step. A Failed one is a finding of its verb.
type Step struct {
	// Index counts the scenario's steps from 0. The last settle follows them.
	Index  int       `json:"index"`
	Name   string    `json:"name,omitempty"`
	Verb   string    `json:"verb"`
	Traits Traits    `json:"traits,omitempty"`
	Phase  StepPhase `json:"phase"`
	// Summary says in a few words what the step does.
	Summary string `json:"summary,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Objects are what a passed step wrote, or what a failed one stumbled on: a
	// Ref without a Name if it selected by kind and found nothing.
	Objects []Ref `json:"objects,omitempty"`
	// Expected are the states, none of them ready, that a passed step asked for.
	Expected []Revision `json:"expected,omitempty"`
	// Reason, Message and Details say why it failed: a stable code, one line,
	// and what was expected beside what was found.
	Reason  string   `json:"reason,omitempty"`
	Message string   `json:"message,omitempty"`
	Details []string `json:"details,omitempty"`
}

// Test is a test of the user's suite, as its JUnit report has it. It comes before
// the end of its step.
type Test struct {
	Name    string        `json:"name"`
	Failed  bool          `json:"failed,omitempty"`
	Skipped bool          `json:"skipped,omitempty"`
	Took    time.Duration `json:"took,omitempty"`
	// Details say why it failed.
	Details []string `json:"details,omitempty"`
	// Namespaces are those that the suite's output names beside it.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Revision is one state of an object.
type Revision struct {
	UID             types.UID `json:"uid"`
	ResourceVersion string    `json:"resourceVersion"`
}

// FaultPhase is how far a fault is.
type FaultPhase string

// The phases.
const (
	Armed  FaultPhase = "armed"
	Firing FaultPhase = "firing" // its effect may show from here on
	Fired  FaultPhase = "fired"
	Healed FaultPhase = "healed"
)

// Fault is a turn in the life of a fault.
type Fault struct {
	Name string `json:"name"`
	// Kind is the fault's key in the scenario, such as crash.
	Kind     string     `json:"kind"`
	Traits   Traits     `json:"traits,omitempty"`
	Phase    FaultPhase `json:"phase"`
	Operator string     `json:"operator,omitempty"`
	// Proof is what was seen that shows the phase was reached.
	Proof string `json:"proof,omitempty"`
	// Objects are what it hit.
	Objects []Ref `json:"objects,omitempty"`
}

// MarkKind is a moment that matters to the checks.
type MarkKind string

// The marks.
const (
	// Settled ends a settle that came to rest with all checks holding.
	Settled MarkKind = "settled"
	// Deadline ends a wait that ran out: what does not hold now is a finding. It
	// follows the record of a step that failed, too, once timeout has passed.
	Deadline MarkKind = "deadline"
	// Excused makes the findings that match Findings count for nothing.
	Excused MarkKind = "excused"
	// Strayed ends the steps early: the run has not reached the state that the
	// clean runs had before the step that is their Write-th to write.
	Strayed MarkKind = "strayed"
	// Resync, Restart, Mute and Unmute begin the experiments that follow the steps:
	// the operators get each resource again, are restarted, or get no events of
	// the kinds in Objects for a while.
	Resync  MarkKind = "resync"
	Restart MarkKind = "restart"
	Mute    MarkKind = "mute"
	Unmute  MarkKind = "unmute"
	// Twin comes before a deleted resource is created again under another name, to
	// learn what is made for each. Objects are the resource and its twin.
	Twin MarkKind = "twin"
	// Teardown comes before the custom resources in Objects are deleted.
	Teardown MarkKind = "teardown"
	// TornDown ends the wait for them: what is left now is a finding.
	TornDown MarkKind = "torn-down"
)

// EndsSteps reports whether the scenario's own steps are over at such a mark.
func (k MarkKind) EndsSteps() bool { return k == Resync || k == Restart || k == Mute || k == Teardown }

// Mark is a moment at which the runner decided something.
type Mark struct {
	Kind     MarkKind         `json:"kind"`
	Findings []FindingPattern `json:"findings,omitempty"`
	Objects  []Ref            `json:"objects,omitempty"`
	Write    int              `json:"write,omitempty"`
}

// Recorder takes records, and stamps At. It is safe for concurrent use.
type Recorder interface {
	Record(Record)
}
