package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// unpullable is the registry of images that never arrive.
const unpullable = "seatrial.invalid/"

// image returns the entry for ref. Without one, an image is a plain stub.
func (k *Kubelet) image(ref string) cluster.Image {
	image, ok := k.Images.Find(ref)
	if !ok {
		image.Stub = &scenario.Stub{}
	}
	return image
}

func (k *Kubelet) hasProgram(containers []corev1.Container) bool {
	return slices.ContainsFunc(containers, func(c corev1.Container) bool { return k.image(c.Image).HasProgram() })
}

// admit refuses a pod whose run on sim would prove nothing.
func (k *Kubelet) admit(pod *corev1.Pod) error {
	unsupported := func(format string, args ...any) error {
		return &cluster.UnsupportedError{Reason: fmt.Sprintf(format, args...), Blocked: true}
	}
	operator, isOperator := pod.Labels[kube.OperatorLabel]
	if isOperator && !k.hasEntry(pod.Spec.Containers) {
		var refs []string
		for _, c := range pod.Spec.Containers {
			refs = append(refs, c.Image)
		}
		return unsupported("sim pulls no images, and operator %q needs %s: give it an entry with go, binary, command or archive under images, or use --backend kind",
			operator, strings.Join(refs, " and "))
	}
	if k.Network.IsIsolated() {
		return nil
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if image := k.image(c.Image); image.HasProgram() && (!isOperator || image.Archive != "" || len(image.Files) > 0) {
			return unsupported("pod %s must run the program of %s, but %s", pod.Name, c.Image, k.NoNamespaces)
		} else if image.Stub != nil && len(image.Stub.HTTP) > 0 {
			return unsupported("pod %s must answer HTTP on its own address, but %s", pod.Name, k.NoNamespaces)
		}
	}
	return nil
}

// hasEntry counts a stub too: the scenario asked for it, and gets it on kind.
func (k *Kubelet) hasEntry(containers []corev1.Container) bool {
	return slices.ContainsFunc(containers, func(c corev1.Container) bool {
		_, ok := k.Images.Find(c.Image)
		return ok
	})
}
