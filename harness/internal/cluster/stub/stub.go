// Package stub is how a stand-in operand behaves, the same on every backend.
package stub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Exec answers a command. One that no entry matches succeeds without output.
func Exec(stub scenario.Stub, argv []string) (output string, exit int, listed bool) {
	line := strings.Join(argv, " ")
	for _, entry := range stub.Exec {
		matched, err := regexp.MatchString(entry.Command, line)
		if err != nil {
			return "stub: " + err.Error() + "\n", 126, true
		}
		if matched {
			return entry.Output, entry.Exit, true
		}
	}
	return "", 0, false
}

// Life is how a stub container runs if nothing stops it.
type Life struct {
	// Ends is set if it exits by itself, with that code, after that long.
	Ends   bool
	After  time.Duration
	Exit   int
	Output string
}

// LifeOf goes by the stub's runs and exit, and by what Exec gives for the
// container's command and args.
func LifeOf(stub scenario.Stub, pod *corev1.Pod, container *corev1.Container, argv []string) Life {
	after, err := time.ParseDuration(stub.Runs)
	if stub.Runs == scenario.Forever || err != nil && stub.Exit == 0 && !finishes(pod, container) {
		return Life{}
	}
	output, exit, _ := Exec(stub, argv)
	return Life{Ends: true, After: after, Exit: cmp.Or(stub.Exit, exit), Output: output}
}

// finishes reports whether a container is meant to end: an init container, a
// Job's, or one of another pod that is not always restarted and serves nothing.
func finishes(pod *corev1.Pod, container *corev1.Container) bool {
	named := func(c corev1.Container) bool { return c.Name == container.Name }
	if slices.ContainsFunc(pod.Spec.InitContainers, named) {
		return container.RestartPolicy == nil || *container.RestartPolicy != corev1.ContainerRestartPolicyAlways
	}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || pod.Spec.RestartPolicy == "" {
		return false
	}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "Job" {
		return true
	}
	serves := func(c corev1.Container) bool { return len(c.Ports) > 0 || len(probes(&c)) > 0 }
	return !serves(*container) && !slices.ContainsFunc(pod.Spec.Containers, serves)
}

// Ports are the TCP ports that a stub container listens on, in order: those of
// its answers, its declared ports and its probes.
func Ports(stub scenario.Stub, container *corev1.Container) []int {
	var ports []int
	for _, answer := range stub.HTTP {
		ports = append(ports, answer.Port)
	}
	for _, port := range container.Ports {
		if port.Protocol == "" || port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, int(port.ContainerPort))
		}
	}
	for _, probe := range probes(container) {
		switch {
		case probe.HTTPGet != nil:
			ports = append(ports, Port(container, probe.HTTPGet.Port))
		case probe.TCPSocket != nil:
			ports = append(ports, Port(container, probe.TCPSocket.Port))
		case probe.GRPC != nil:
			ports = append(ports, int(probe.GRPC.Port))
		}
	}
	slices.Sort(ports)
	return slices.DeleteFunc(slices.Compact(ports), func(port int) bool { return port == 0 })
}

// Port resolves a port's name or number in a container. An unknown name is 0.
func Port(container *corev1.Container, port intstr.IntOrString) int {
	for _, declared := range container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return int(declared.ContainerPort)
		}
	}
	return port.IntValue()
}

func probes(c *corev1.Container) []*corev1.Probe {
	all := []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe}
	return slices.DeleteFunc(all, func(probe *corev1.Probe) bool { return probe == nil })
}
