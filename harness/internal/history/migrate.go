package history

// version1Traits are the traits of the steps and faults that version 1 knew by name alone.
var version1Traits = map[string]Traits{
	"expect": {Reads}, "settle": {Reads}, "always": {Reads, Invariant}, "install": {Installs}, "upgrade": {Installs},
	"apply": {Submits}, "patch": {Submits, Edits}, "fault": {Injects}, "heal": {Injects},
	"crash": {Kills}, "stale": {Kills}, "pause": {Kills, Freezes}, "controlPlane": {StopsAPIServer},
	"chaos": {HitsPods}, "node": {HitsNodes}, "storage": {Withholds}, "loadBalancer": {Withholds},
}

// migrate brings a record that was written in an earlier version up to date.
func migrate(r Record, version int) {
	switch {
	case version > 1:
	case r.Step != nil:
		r.Step.Traits = version1Traits[r.Step.Verb]
	case r.Fault != nil:
		r.Fault.Traits = version1Traits[r.Fault.Kind]
	}
}
