package scenario

import "time"

// Fault is something that goes wrong on purpose. Exactly one kind is set. This is
// the table of kinds: a field's does tag lists its traits, and package fault has a
// method of its name.
type Fault struct {
	// Name is filled in, uniquely, where the file gives none.
	Name     string        `yaml:"name,omitempty"`
	Operator string        `yaml:"operator,omitempty"`
	When     *Trigger      `yaml:"when,omitempty"`
	For      time.Duration `yaml:"for,omitempty"`

	Chaos        *Apply             `yaml:"chaos,omitempty" does:"hits-pods"`
	Crash        string             `yaml:"crash,omitempty" does:"kills"`
	Pause        string             `yaml:"pause,omitempty" does:"kills,freezes"`
	API          *APIFault          `yaml:"api,omitempty" does:""`
	Watch        *WatchFault        `yaml:"watch,omitempty" does:""`
	Stale        *StaleFault        `yaml:"stale,omitempty" does:"kills"`
	Node         *NodeFault         `yaml:"node,omitempty" does:"hits-nodes"`
	ControlPlane string             `yaml:"controlPlane,omitempty" does:"stops-api-server" enum:"restart"`
	Storage      *StorageFault      `yaml:"storage,omitempty" does:"withholds"`
	LoadBalancer *LoadBalancerFault `yaml:"loadBalancer,omitempty" does:"withholds"`
}

var faultKinds = actionKeys[Fault]()

// Action is the fault's kind.
func (f Fault) Action() Action { return actionOf(f) }

// Requests picks requests of an operator. Empty fields match anything.
type Requests struct {
	Verb string `yaml:"verb,omitempty" enum:"get,list,watch,create,update,patch,delete,deletecollection,*"`
	// Resource is a plural, with an optional group or subresource: pods/status.
	Resource string `yaml:"resource,omitempty"`
	// Name is a glob.
	Name string `yaml:"name,omitempty" is:"glob"`
}

// Trigger fires a fault between a request's effect and its reply.
type Trigger struct {
	Requests `yaml:",inline"`
	// Nth counts from 1, from the fault's step on; 0 means the first.
	Nth int `yaml:"nth,omitempty"`
}

// APIFault makes requests fail, be slow, or lose their reply.
type APIFault struct {
	Requests  `yaml:",inline"`
	Status    int           `yaml:"status,omitempty" range:"400,599"`
	Delay     time.Duration `yaml:"delay,omitempty"`
	LoseReply bool          `yaml:"loseReply,omitempty"`
	// Times bounds how many requests are hit; 0 means all until the fault ends.
	Times int `yaml:"times,omitempty"`
	// After lets that many matching requests through first.
	After int `yaml:"after,omitempty"`
	// Percent is the seeded chance that a matching request is hit; 0 means 100.
	Percent int `yaml:"percent,omitempty" range:"1,100"`
}

// WatchFault disturbs watches. Action is lag, drop or compact.
type WatchFault struct {
	Resource string        `yaml:"resource,omitempty"`
	Action   string        `yaml:"action" enum:"lag,drop,compact"`
	Delay    time.Duration `yaml:"delay,omitempty"`
}

// StaleFault restarts an operator on the view as of a step.
type StaleFault struct {
	Since string `yaml:"since"`
}

// NodeFault hits the node of a pod. Action is pause, drain or lose.
type NodeFault struct {
	Action  string    `yaml:"action" enum:"pause,drain,lose"`
	Hosting Selection `yaml:"hosting"`
}

// StorageFault stalls provisioning and resizing. An empty Class means every class.
type StorageFault struct {
	Class string `yaml:"class,omitempty"`
}

// LoadBalancerFault withholds addresses. Service is a glob; empty means any.
type LoadBalancerFault struct {
	Service string `yaml:"service,omitempty" is:"glob"`
}
