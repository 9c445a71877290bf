package activity

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Call is a request and the time of its reply.
type Call struct {
	*history.Request
	At time.Duration
}

// Target is what one operator has asked about one object, or one collection.
type Target struct {
	// Last is the latest request, and Write the latest that changed something.
	Last, Write *Call
	// Reads counts the reads from ReadSince on, which no such write came between.
	Reads     int
	ReadSince time.Duration
}

type targetKey struct {
	operator, group, resource, namespace, name string
}

func keyOf(r *history.Request) targetKey {
	return targetKey{r.Operator, r.Group, r.Resource, r.Namespace, r.Name}
}

// Writes reports whether a request is meant to change an object.
func Writes(r *history.Request) bool {
	switch r.Subresource {
	case "exec", "attach", "portforward", "proxy", "token":
		return false
	}
	switch r.Verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return !r.DryRun && !strings.HasSuffix(r.Resource, "reviews")
	}
	return false
}

// Accepted reports whether the API server carried a request out.
func Accepted(r *history.Request) bool {
	return r.Code >= http.StatusSwitchingProtocols && r.Code < http.StatusMultipleChoices
}

// Denies reports whether a request was refused for want of permissions, as opposed to
// by admission, which answers 403 too.
func Denies(r *history.Request) bool {
	return r.Code == http.StatusUnauthorized ||
		r.Code == http.StatusForbidden && (r.Fault != "" || !Writes(r) || strings.Contains(r.Message, " cannot ") && strings.Contains(r.Message, "User "))
}

// RefOf names the object of a request. The kind is the resource's plural if no
// object of it has been seen.
func (w *World) RefOf(r *history.Request) history.Ref {
	kind := cmp.Or(w.KindOf(schema.GroupResource{Group: r.Group, Resource: r.Resource}), builtInKinds()[r.Resource], r.Resource)
	ref := history.Ref{Group: r.Group, Kind: kind, Namespace: r.Namespace, Name: r.Name}
	if kind == "Namespace" {
		ref.Namespace = ""
	}
	return ref
}

func (w *World) observeRequest(r *history.Request) []*graph.Edit {
	op := w.operator(r.Operator)
	op.Requests++
	if r.Resource == "events" && r.Verb != "watch" {
		return nil
	}
	instance, call := w.instance(op, r.Instance), &Call{Request: r, At: w.Now}
	if r.Resource == "" {
		if r.Fault != "" && !Accepted(r) {
			op.Faulted = call
		}
		return nil
	}
	switch {
	case Denies(r):
		op.Denied = call
	case op.Denied != nil && Accepted(r) && op.Denied.Resource == r.Resource && op.Denied.Subresource == r.Subresource && Writes(op.Denied.Request) == Writes(r):
		op.Denied = nil
	}
	var attributed []*graph.Edit
	if Writes(r) && Accepted(r) {
		attributed = w.attributeOld(r)
	} else if r.Code == 0 && r.Verb == "create" && r.Subresource == "" {
		attributed = w.attributeUnanswered(r)
	}
	if w.observeLock(instance, r) {
		if r.Fault != "" || r.Took >= stalledLock {
			op.LockFaulted = w.Now
		}
		return attributed
	}
	w.observeRetry(op, call)
	w.observePoll(op, instance, call)
	w.observeRejection(call)
	if r.Verb != "watch" {
		op.Last = call
		op.Waited += r.Took
		w.observeTarget(call, len(attributed) > 0 || len(w.attributions[r.UID]) > 0)
	}
	return attributed
}

func (w *World) observeRetry(op *Operator, call *Call) {
	switch failed := op.Faulted; {
	case call.Fault != "" && !Accepted(call.Request):
		op.Faulted = call
	case failed != nil && (failed.Resource == "" || failed.Resource == call.Resource && isNamed(call.Name, failed.Name)):
		op.Faulted = nil
	}
}

// isNamed allows for a create that failed, and so has no name or only its generateName.
func isNamed(name, asked string) bool {
	return name == asked || (asked == "" || strings.HasSuffix(asked, "-")) && strings.HasPrefix(name, asked)
}

func (w *World) observePoll(op *Operator, instance *Instance, call *Call) {
	resource := schema.GroupResource{Group: call.Group, Resource: call.Resource}
	if !Accepted(call.Request) && call.Code != http.StatusNotFound && call.Code != http.StatusConflict {
		return
	}
	if Writes(call.Request) {
		instance.Wrote = w.Now
	} else {
		op.reads[resource] = true
	}
	if call.Verb == "watch" {
		if Accepted(call.Request) {
			instance.Watches[resource] = w.Now
		}
		return
	}
	key := PollKey{call.Verb, resource}
	if instance.Polls[key] == nil {
		instance.Polls[key] = &Poll{}
	}
	poll := instance.Polls[key]
	poll.Count, poll.Previous, poll.Last = poll.Count+1, poll.Last, w.Now-call.Took
}

func (w *World) observeTarget(call *Call, changed bool) {
	key := keyOf(call.Request)
	target := w.targets[key]
	if target == nil {
		target = &Target{}
		w.targets[key] = target
	}
	target.Last = call
	switch {
	case !Writes(call.Request):
		if target.Reads == 0 {
			target.ReadSince = w.Now
		}
		target.Reads++
	case changed && Accepted(call.Request):
		target.Write, target.Reads = call, 0
	}
}

// Targets lists what the operators have asked about, the latest last.
func (w *World) Targets() []*Target {
	return slices.SortedFunc(maps.Values(w.targets), func(a, b *Target) int { return compareCalls(a.Last, b.Last) })
}

func compareCalls(a, b *Call) int {
	return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Operator, b.Operator))
}

// Describe spells a request: "patch the status of Database/db".
func (w *World) Describe(r *history.Request) string {
	switch {
	case r.Resource == "":
		return r.Verb + " " + r.Path
	case r.Name == "":
		return r.Verb + " " + r.Resource
	case r.Subresource != "":
		return r.Verb + " the " + r.Subresource + " of " + w.RefOf(r).String()
	}
	return r.Verb + " " + w.RefOf(r).String()
}

// stalledLock is how slow an answer about a lock must be to put the lock at risk.
const stalledLock = time.Second
