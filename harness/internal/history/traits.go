package history

import "slices"

// Trait is something that a kind of step or fault does. The judge goes by
// traits, and knows no step or fault by name.
type Trait = string

// The traits of steps.
const (
	Reads     Trait = "reads"     // it only looks at the cluster
	Invariant Trait = "invariant" // it is judged behind the later steps
	Installs  Trait = "installs"  // it brings an operator up
	Submits   Trait = "submits"   // it sends objects, and fails if the API server refuses them
	Edits     Trait = "edits"     // it changes objects that exist
	Drives    Trait = "drives"    // it is the user's tests, which make, break and delete what they like
	Injects   Trait = "injects"   // it starts or ends a fault
)

// The traits of faults.
const (
	Kills          Trait = "kills"            // it may end an operator's process with a signal
	Freezes        Trait = "freezes"          // it keeps an operator from running
	StopsAPIServer Trait = "stops-api-server" // every watch breaks
	HitsPods       Trait = "hits-pods"        // it acts on the pods that its records name
	HitsNodes      Trait = "hits-nodes"       // it acts on all pods of a node
	Withholds      Trait = "withholds"        // it holds back volumes or addresses
)

// Traits are those of one step or fault.
type Traits []Trait

// Has reports whether any of these traits is among them.
func (t Traits) Has(traits ...Trait) bool {
	return slices.ContainsFunc(traits, func(trait Trait) bool { return slices.Contains(t, trait) })
}

// Writes reports whether a step changes the cluster in an undisturbed run too.
func (t Traits) Writes() bool { return !t.Has(Reads, Injects) }
