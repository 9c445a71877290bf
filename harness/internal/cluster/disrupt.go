package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// Undo ends a disruption, and returns once it has ended.
type Undo func(ctx context.Context) error

// Containers is a cluster whose containers the harness can reach. Each method
// returns once its effect is in place.
type Containers interface {
	// Kill sends SIGKILL to the named containers, or to all of the pod if none is
	// named. The node then restarts them as the pod's policy says.
	Kill(ctx context.Context, pod *corev1.Pod, containers ...string) error
	// Freeze stops every process of the pod from running.
	Freeze(ctx context.Context, pod *corev1.Pod) (Undo, error)
}

// Machines is a cluster whose nodes and API server the harness controls.
type Machines interface {
	// PauseNode freezes a node with all that runs on it.
	PauseNode(ctx context.Context, node string) (Undo, error)
	// LoseNode kills all that runs on a node and silences it. Undo brings the
	// node back, with its disks.
	LoseNode(ctx context.Context, node string) (Undo, error)
	// StopAPIServer ends the API server. Undo returns once it is ready again.
	StopAPIServer(ctx context.Context) (Undo, error)
}

// Network is a cluster whose traffic between pods the harness can drop.
type Network interface {
	Drop(ctx context.Context, link Link) (Undo, error)
}

// Link is one direction of traffic, also through Services.
type Link struct {
	// From and To are pods. One of them may be empty, which means anywhere.
	From, To []*corev1.Pod
	// Percent of the packets are dropped; 100 is a partition.
	Percent float64
}
