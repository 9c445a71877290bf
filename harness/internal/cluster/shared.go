package cluster

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// OperatorHeader has, on each request that the API proxy passes on, its operator's name.
const OperatorHeader = "Seatrial-Operator"

// Shared is a cluster that has other users. It knows what the run has created.
type Shared interface {
	// OnCreate has created called with each object that the run creates outside its
	// own namespaces, those namespaces too, before the creator has its answer.
	OnCreate(created func(types.UID))
	// Wrote reports whether the run has written to a resource.
	Wrote(schema.GroupResource) bool
	// Adopt has Release delete an object that a controller has made for the run.
	Adopt(Object)
	// Mention has Release name an object if it is still there, and say why it stays.
	Mention(object Object, why string)
	// Hindrance says how the run was denied a request that a cluster of its own
	// would have granted, or is "".
	Hindrance() string
}

// Object is one object of a cluster, or without a name all of a resource.
type Object struct {
	Resource  schema.GroupVersionResource `json:"resource"`
	Namespace string                      `json:"namespace,omitempty"`
	Name      string                      `json:"name"`
	UID       types.UID                   `json:"uid"`
}

// String is as kubectl takes it.
func (o Object) String() string {
	name := path.Join(o.Resource.GroupResource().String(), o.Name)
	if o.Namespace == "" {
		return name
	}
	return name + " in namespace " + o.Namespace
}

// LeftBehindError names what a clean-up has not removed. It changes no verdict.
type LeftBehindError struct {
	// Objects has a line for each, which says why it is still there.
	Objects []string
}

func (e *LeftBehindError) Error() string {
	return "left behind: " + strings.Join(e.Objects, "\nleft behind: ")
}
