package host

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Kill kills containers.
func (h *Host) Kill(containers Containers, _ *None) error {
	return h.kubelet.Kill(containers.Pod, containers.Names)
}

// Freeze freezes a pod. Like the calls below, it gives a number for Undo.
func (h *Host) Freeze(pod types.UID, undo *int) error {
	return h.remember(undo)(h.kubelet.Freeze(h.ctx, pod))
}

// PauseNode freezes a node.
func (h *Host) PauseNode(node string, undo *int) error {
	return h.remember(undo)(h.kubelet.PauseNode(h.ctx, node))
}

// LoseNode kills a node.
func (h *Host) LoseNode(node string, undo *int) error {
	return h.remember(undo)(h.kubelet.LoseNode(h.ctx, node))
}

// StopAPIServer kills the API server.
func (h *Host) StopAPIServer(_ None, undo *int) error {
	h.plane.StopAPIServer()
	return h.remember(undo)(func() error { return h.plane.ResumeAPIServer(h.ctx) }, nil)
}

// Drop loses packets.
func (h *Host) Drop(link Link, undo *int) error {
	return h.remember(undo)(h.network.Drop(link.From, link.To, link.Percent))
}

// Undo ends a disruption. A second call does nothing more.
func (h *Host) Undo(id int, _ *None) error {
	undo, err := h.undos.get(id)
	if err != nil {
		return err
	}
	return undo()
}

func (h *Host) remember(id *int) func(undo func() error, err error) error {
	return func(undo func() error, err error) error {
		if err == nil {
			*id = h.undos.add(sync.OnceValue(undo))
		}
		return err
	}
}
