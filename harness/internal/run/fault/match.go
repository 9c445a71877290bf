package fault

import (
	"path"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// matches reports whether a call is among the wanted requests. Watches and
// background traffic must be asked for by name: they come at times of their own,
// so they would make "the third request" another one in each run.
func matches(want scenario.Requests, call proxy.Call) bool {
	if want.Name != "" {
		if named, _ := path.Match(want.Name, call.Name); !named {
			return false
		}
	}
	return matchesVerb(want.Verb, call) && matchesResource(want.Resource, call)
}

// matchesVerb takes a streaming list for the list that it stands in for.
func matchesVerb(verb string, call proxy.Call) bool {
	if verb == "" {
		return call.Verb != "watch" || call.StreamingList
	}
	return verb == call.Verb || verb == "list" && call.StreamingList
}

// matchesResource reads resource[.group][/subresource].
func matchesResource(want string, call proxy.Call) bool {
	if want == "" || want == "*" {
		return !background(call)
	}
	want, subresource, _ := strings.Cut(strings.ToLower(want), "/")
	resource, group, grouped := strings.Cut(want, ".")
	return resource == call.Resource && subresource == call.Subresource && (!grouped || group == call.Group)
}

// background is discovery, leader election and Events.
func background(call proxy.Call) bool {
	event := call.Resource == "events" && (call.Group == "" || call.Group == "events.k8s.io")
	return call.Resource == "" || event || election(call)
}

func election(call proxy.Call) bool {
	return call.Resource == "leases" && call.Group == "coordination.k8s.io"
}

// describe is such as "update pods/status db-*".
func describe(want scenario.Requests) string {
	if want == (scenario.Requests{}) {
		return "any request"
	}
	return strings.Join(strings.Fields(want.Verb+" "+want.Resource+" "+want.Name), " ")
}
