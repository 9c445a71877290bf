// Package scenario is the scenario language: its types, and the loader that
// turns YAML files into them.
package scenario

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Version is the value of the key seatrial.
const Version = "v1"

// Limits, far above real use. Those on nesting and aliases are yamltree's.
const (
	MaxFileSize     = 8 << 20
	MaxValues       = 250_000
	MaxIncludeDepth = 16
	MaxIncludes     = 1000
	MaxSteps        = 20_000
	MaxMatrix       = 1024
)

// Defaults of the keys timeout and quiet.
const (
	DefaultTimeout      = 90 * time.Second
	DefaultQuiet        = time.Second
	DefaultSuiteTimeout = 30 * time.Minute
)

// Scenario is one run's view of a file: variables are put in, includes are
// spliced, steps whose if is false are gone, defaults are filled in, and every
// path is absolute.
type Scenario struct {
	Seatrial    string                 `yaml:"seatrial" enum:"v1"`
	Name        string                 `yaml:"name"`
	Description string                 `yaml:"description,omitempty"`
	Labels      map[string]string      `yaml:"labels,omitempty"`
	Vars        Vars                   `yaml:"vars,omitempty"`
	Matrix      map[string][]Value     `yaml:"matrix,omitempty"`
	Skip        []Skip                 `yaml:"skip,omitempty"`
	Timeout     time.Duration          `yaml:"timeout,omitempty" is:"positive"`
	Quiet       time.Duration          `yaml:"quiet,omitempty"`
	Cluster     Cluster                `yaml:"cluster,omitempty"`
	Images      map[string]Image       `yaml:"images,omitempty"`
	Ready       map[string]string      `yaml:"ready,omitempty" is:"readiness"`
	Checks      map[string]CheckConfig `yaml:"checks,omitempty"`
	Steps       []Step                 `yaml:"steps"`
	Catches     []Catch                `yaml:"catches,omitempty"`

	Pos  Pos `yaml:"-"`
	node *yamltree.Node
}

// At is the place of a key or list index below the top of the file.
func (s *Scenario) At(path ...string) Pos { return place(s.node, s.Pos, path) }

// Value is a variable's value: a string, bool, int64, float64, or a list or
// map of those. A number that would not print as it was written, such as 1.10,
// is a json.Number.
type Value = any

// Vars are variables by name.
type Vars map[string]Value

// Object is a JSON object whose shape only the cluster or a chart knows.
type Object = map[string]any

// Pos is a place in a file. Line and Column count from 1.
type Pos = yamltree.Pos

// Skip leaves a run out. After binding, only entries whose If held remain.
type Skip struct {
	If     string `yaml:"if" is:"guard"`
	Reason string `yaml:"reason"`
}

// Cluster is what a scenario needs beyond one plain worker and the default class.
type Cluster struct {
	Nodes          []NodePool     `yaml:"nodes,omitempty"`
	StorageClasses []StorageClass `yaml:"storageClasses,omitempty"`
}

// NodePool is a number of like workers.
type NodePool struct {
	Count  int               `yaml:"count,omitempty" range:"0,1000"`
	Labels map[string]string `yaml:"labels,omitempty"`
	Taints []Taint           `yaml:"taints,omitempty"`
}

// Taint is a taint on every node of a pool.
type Taint struct {
	Key    string             `yaml:"key"`
	Value  string             `yaml:"value,omitempty"`
	Effect corev1.TaintEffect `yaml:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

// StorageClass is a class that the harness provisions.
type StorageClass struct {
	Name       string                               `yaml:"name"`
	Binding    storagev1.VolumeBindingMode          `yaml:"binding,omitempty" enum:"WaitForFirstConsumer,Immediate"`
	Expandable bool                                 `yaml:"expandable,omitempty"`
	Reclaim    corev1.PersistentVolumeReclaimPolicy `yaml:"reclaim,omitempty" enum:"Delete,Retain"`
}

// Image says where an image comes from. Exactly one of Go, Binary, Command,
// Stub, Archive and Registry is set.
type Image struct {
	Go     string `yaml:"go,omitempty" is:"path"`
	Binary string `yaml:"binary,omitempty" is:"path"`
	// Command is a program of this machine, or one of Files, with its arguments.
	Command []string `yaml:"command,omitempty"`
	// Files are files and folders of this machine, by their paths in the container.
	Files map[string]string `yaml:"files,omitempty" is:"path"`
	// WorkingDir is where the program starts, unless the container names a folder.
	WorkingDir string `yaml:"workingDir,omitempty"`
	Stub       *Stub  `yaml:"stub,omitempty"`
	// Archive is a whole image, as docker save writes it, in place of a pull.
	Archive string `yaml:"archive,omitempty" is:"path"`
	// Registry pulls the image as it is, although a wider pattern matches it.
	Registry bool `yaml:"registry,omitempty"`
	// Env is the image's own environment, which the pod's overrides.
	Env map[string]string `yaml:"env,omitempty"`
}

// Stub is a stand-in that passes every probe and gives the listed answers.
type Stub struct {
	HTTP []StubAnswer `yaml:"http,omitempty"`
	Exec []StubExec   `yaml:"exec,omitempty"`
	// Runs is a duration, or Forever. If it is empty, the pod decides.
	Runs string `yaml:"runs,omitempty" is:"lifetime"`
	// Exit is the code with which it ends by itself.
	Exit int `yaml:"exit,omitempty" range:"0,255"`
}

// Forever is the lifetime of a stub that ends only when it is told to.
const Forever = "forever"

// StubAnswer answers HTTP requests. The first that matches wins.
type StubAnswer struct {
	Port   int    `yaml:"port,omitempty" range:"0,65535"`
	Method string `yaml:"method,omitempty"`
	// Path is a net/http pattern, such as /members/{name}.
	Path   string `yaml:"path"`
	Status int    `yaml:"status,omitempty" range:"100,599"`
	Body   string `yaml:"body,omitempty"`
	// CEL gives the JSON body from pods, self and request; null means 404.
	CEL string `yaml:"cel,omitempty" is:"answer"`
}

// StubExec answers commands. Any other command succeeds without output.
type StubExec struct {
	// Command is a regular expression over the arguments joined by spaces.
	Command string `yaml:"command" is:"regexp"`
	Output  string `yaml:"output,omitempty"`
	Exit    int    `yaml:"exit,omitempty" range:"0,255"`
}

// CheckConfig is written as a bare level, or as a map that narrows the check.
type CheckConfig struct {
	// Level is fail, warn or ignore; empty keeps the check's default.
	Level  string      `yaml:"level,omitempty" enum:"fail,warn,ignore"`
	Except []Exception `yaml:"except,omitempty"`
}

// Exception hides objects, or one field of them, from a check.
type Exception struct {
	// Object is Kind/name or Kind; both parts may be globs. Empty means any.
	Object string `yaml:"object,omitempty"`
	// Field is a dotted path, such as status.lastSeen.
	Field string `yaml:"field,omitempty"`
}

// Catch is proof that a scenario can fail, or with Passes a control.
type Catch struct {
	Vars    Vars `yaml:"vars,omitempty"`
	Finding `yaml:",inline"`
	Passes  bool `yaml:"passes,omitempty"`

	Pos Pos `yaml:"-"`
}

// Finding describes a finding that must appear. Empty fields match anything.
type Finding struct {
	Check  string `yaml:"check,omitempty"`
	Step   string `yaml:"step,omitempty"`
	Object string `yaml:"object,omitempty"`
	Reason string `yaml:"reason,omitempty"`
}
