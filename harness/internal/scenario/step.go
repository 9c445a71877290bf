package scenario

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Step is one thing to do. Exactly one verb is set. This is the table of verbs: a
// field's does tag lists its traits, and package run has a method of its name.
type Step struct {
	Name  string `yaml:"name,omitempty"`
	If    string `yaml:"if,omitempty" is:"guard"`
	Fails string `yaml:"fails,omitempty" is:"regexp"`
	// Disturbs leaves the step out of the clean runs that same-end-state compares with.
	Disturbs bool `yaml:"disturbs,omitempty"`

	Install   *Install `yaml:"install,omitempty" does:"installs"`
	Upgrade   *Install `yaml:"upgrade,omitempty" does:"installs"`
	Uninstall string   `yaml:"uninstall,omitempty" does:""`
	Apply     *Apply   `yaml:"apply,omitempty" does:"submits"`
	Patch     *Patch   `yaml:"patch,omitempty" does:"submits,edits"`
	Delete    *Delete  `yaml:"delete,omitempty" does:""`
	Expect    *Expect  `yaml:"expect,omitempty" does:"reads"`
	Always    *Always  `yaml:"always,omitempty" does:"reads,invariant"`
	Settle    *Settle  `yaml:"settle,omitempty" does:"reads"`
	Fault     *Fault   `yaml:"fault,omitempty" does:"injects"`
	Heal      string   `yaml:"heal,omitempty" does:"injects"`
	Exec      *Exec    `yaml:"exec,omitempty" does:""`
	Suite     *Suite   `yaml:"suite,omitempty" does:"drives"`
	Include   string   `yaml:"include,omitempty" does:"" is:"path"`

	With *Overlay `yaml:"with,omitempty"`

	Pos Pos `yaml:"-"`
	// node has the variables put in, and written has not.
	node, written *yamltree.Node
}

// At is the place of a key or list index in the step, such as At("expect", "cel").
func (s Step) At(path ...string) Pos { return place(s.node, s.Pos, path) }

func place(n *yamltree.Node, fallback Pos, path []string) Pos {
	if n == nil {
		return fallback
	}
	pos, _ := n.At(path...)
	return pos
}

// Verbs are the keys of which a step has one.
var Verbs = actionKeys[Step]()

// Verb is the key of the step's verb, such as "expect".
func (s Step) Verb() string { return s.Action().Key }

// Action is the step's verb.
func (s Step) Action() Action { return actionOf(s) }

// Selection picks one object by Kind/name, or the objects of a kind.
type Selection struct {
	Object    string            `yaml:"object,omitempty" is:"object"`
	Objects   string            `yaml:"objects,omitempty" is:"kind"`
	Labels    map[string]string `yaml:"labels,omitempty"`
	Namespace string            `yaml:"namespace,omitempty"`
}

// Install installs or upgrades an operator.
type Install struct {
	Name           string            `yaml:"name"`
	Namespace      string            `yaml:"namespace,omitempty"`
	Env            map[string]string `yaml:"env,omitempty"`
	Manifests      []string          `yaml:"manifests,omitempty" is:"path"`
	Helm           *Helm             `yaml:"helm,omitempty"`
	OLM            *OLM              `yaml:"olm,omitempty"`
	Run            []string          `yaml:"run,omitempty"`
	Dir            string            `yaml:"dir,omitempty" is:"path"`
	ServiceAccount string            `yaml:"serviceAccount,omitempty"`
	// Timeout replaces the scenario's for this step.
	Timeout time.Duration `yaml:"timeout,omitempty" is:"positive"`
}

// Helm is a chart and its values.
type Helm struct {
	Chart  string `yaml:"chart" is:"path"`
	Values Object `yaml:"values,omitempty" is:"values"`
}

// OLM is a bundle's folder.
type OLM struct {
	Bundle string `yaml:"bundle" is:"path"`
}

// Apply is written as a path or as an inline object.
type Apply struct {
	Path   string
	Inline Object

	node *yamltree.Node
}

// Tree is the inline object with the places of its fields, or else all at pos.
func (a Apply) Tree(pos Pos) *yamltree.Node {
	if a.node != nil {
		return a.node
	}
	return yamltree.From(a.Inline, pos)
}

// Overlay patches the objects of an apply before they are sent, by one of Merge and JSON.
type Overlay struct {
	// Object is Kind/name. Empty means all.
	Object string   `yaml:"object,omitempty" is:"object"`
	Merge  Object   `yaml:"merge,omitempty"`
	JSON   []Object `yaml:"json,omitempty"`
}

// Patch changes each selected object by one of Merge and JSON.
type Patch struct {
	Selection `yaml:",inline"`
	Merge     Object   `yaml:"merge,omitempty"`
	JSON      []Object `yaml:"json,omitempty"`
}

// Delete removes the selected objects. A nil Wait means true.
type Delete struct {
	Selection   `yaml:",inline"`
	Propagation metav1.DeletionPropagation `yaml:"propagation,omitempty" enum:"Background,Foreground,Orphan"`
	Wait        *bool                      `yaml:"wait,omitempty"`
}

// Condition is what must be true of a selection.
type Condition struct {
	Selection `yaml:",inline"`
	Count     *int   `yaml:"count,omitempty"`
	Match     Object `yaml:"match,omitempty"`
	CEL       string `yaml:"cel,omitempty" is:"condition"`
	Absent    bool   `yaml:"absent,omitempty"`
	// Some means that one of the selected objects is enough.
	Some bool `yaml:"-"`
}

// Expect waits for a condition, or for a line in an operator's log.
type Expect struct {
	Condition `yaml:",inline"`
	// File holds objects, each of which is a match on itself.
	File     string        `yaml:"file,omitempty" is:"path"`
	Log      string        `yaml:"log,omitempty" is:"regexp"`
	Operator string        `yaml:"operator,omitempty"`
	Within   time.Duration `yaml:"within,omitempty" is:"positive"`
	For      time.Duration `yaml:"for,omitempty"`
}

// Always is a condition that must hold on every change.
type Always struct {
	Condition `yaml:",inline"`
	Until     string `yaml:"until,omitempty"`
}

// Settle waits for rest and for the checks to hold.
type Settle struct {
	For      time.Duration `yaml:"for,omitempty"`
	Within   time.Duration `yaml:"within,omitempty" is:"positive"`
	Findings []Finding     `yaml:"findings,omitempty"`
	// Lenient goes on, with no finding, if the time runs out.
	Lenient bool `yaml:"lenient,omitempty"`
}

// Exec is written as a list, which is a local Command, or as a map.
type Exec struct {
	// Pod is a name, with or without "Pod/". Empty means a local command.
	Pod       string   `yaml:"pod,omitempty"`
	Namespace string   `yaml:"namespace,omitempty"`
	Container string   `yaml:"container,omitempty"`
	Command   []string `yaml:"command"`
	Output    string   `yaml:"output,omitempty" is:"regexp"`
	// Dir is where a local command runs: by default the folder of the step's file.
	Dir string `yaml:"dir,omitempty" is:"path"`
	// Env is added to a local command's environment.
	Env map[string]string `yaml:"env,omitempty"`
	// Creates are paths that the command makes, so they need not exist before the run.
	Creates []string `yaml:"creates,omitempty" is:"path"`
	// Timeout replaces the scenario's for this step.
	Timeout time.Duration `yaml:"timeout,omitempty" is:"positive"`
}

// Suite is the user's own tests, as a local command. It may be written as that list alone.
type Suite struct {
	Command []string          `yaml:"command"`
	Dir     string            `yaml:"dir,omitempty" is:"path"`
	Env     map[string]string `yaml:"env,omitempty"`
	Timeout time.Duration     `yaml:"timeout,omitempty" is:"positive"`
}
