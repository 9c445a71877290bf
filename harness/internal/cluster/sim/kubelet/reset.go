package kubelet

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// KillAll kills every container, with no grace, and names the pods that the nodes still hold.
func (k *Kubelet) KillAll() (names []string) {
	k.mu.Lock()
	pods := slices.Collect(maps.Values(k.pods))
	k.mu.Unlock()
	for _, p := range pods {
		kill(p.running())
		names = append(names, "pod "+p.latest.Load().Name)
	}
	return names
}

// Wipe removes the volumes and the files of nodes that hold no pod.
func (k *Kubelet) Wipe() error {
	var errs []error
	for _, dir := range []string{"disks", "nodes", "pods"} {
		errs = append(errs, os.RemoveAll(filepath.Join(k.Dir, dir)))
	}
	return errors.Join(errs...)
}
