package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// status is the pod's present status with all that a kubelet owns brought up
// to date. ended says that nothing runs, or ever will.
func (p *pod) status(ended bool) *corev1.PodStatus {
	status := p.object.Status.DeepCopy()
	status.ObservedGeneration = p.object.Generation
	if status.StartTime == nil {
		status.StartTime = &p.startTime
	}
	status.HostIP = p.node.address.String()
	status.HostIPs = []corev1.HostIP{{IP: status.HostIP}}
	if p.address != "" {
		status.PodIP, status.PodIPs = p.address, []corev1.PodIP{{IP: p.address}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = statuses(p.inits, ended), statuses(p.apps, ended)
	if !isTerminal(status.Phase) {
		status.Phase = p.phase(ended)
	}
	if p.overdue && ended {
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	}

	containers := p.containersReady(status)
	p.setCondition(status, corev1.PodReadyToStartContainers, verdict{ok: p.attachment != nil})
	p.setCondition(status, corev1.PodInitialized, p.initVerdict())
	p.setCondition(status, corev1.PodReady, p.gated(status, containers))
	p.setCondition(status, corev1.ContainersReady, containers)
	p.setCondition(status, corev1.PodScheduled, verdict{ok: true})
	return status
}

func statuses(slots []*slot, ended bool) []corev1.ContainerStatus {
	var all []corev1.ContainerStatus
	for _, s := range slots {
		if ended && s.hasExited() {
			s.waiting = nil
		}
		all = append(all, s.status())
	}
	return all
}

func (p *pod) phase(ended bool) corev1.PodPhase {
	switch {
	case ended && (p.overdue || slices.ContainsFunc(p.apps, func(s *slot) bool { return !s.succeeded() })):
		return corev1.PodFailed
	case ended:
		return corev1.PodSucceeded
	case slices.ContainsFunc(p.apps, func(s *slot) bool { return s.current == nil }):
		return corev1.PodPending
	default:
		return corev1.PodRunning
	}
}

// verdict is a condition without its type and times.
type verdict struct {
	ok              bool
	reason, message string
}

func (p *pod) initVerdict() verdict {
	var incomplete []string
	for _, s := range p.inits {
		if !p.initialized && !s.isPassed() {
			incomplete = append(incomplete, s.spec().Name)
		}
	}
	if len(incomplete) > 0 {
		return verdict{reason: "ContainersNotInitialized", message: fmt.Sprintf("containers with incomplete status: %s", incomplete)}
	}
	return verdict{ok: true}
}

func (p *pod) containersReady(status *corev1.PodStatus) verdict {
	switch status.Phase {
	case corev1.PodSucceeded:
		return verdict{reason: "PodCompleted"}
	case corev1.PodFailed:
		return verdict{reason: "PodFailed"}
	}
	var unready []string
	for _, s := range slices.Concat(p.inits, p.apps) {
		if (!s.init || s.isSidecar()) && !s.status().Ready {
			unready = append(unready, s.spec().Name)
		}
	}
	if len(unready) > 0 {
		return verdict{reason: "ContainersNotReady", message: fmt.Sprintf("containers with unready status: %s", unready)}
	}
	return verdict{ok: true}
}

func (p *pod) gated(status *corev1.PodStatus, containers verdict) verdict {
	var shut []string
	for _, gate := range p.object.Spec.ReadinessGates {
		if c := condition(status, gate.ConditionType); c == nil {
			shut = append(shut, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		} else if c.Status != corev1.ConditionTrue {
			shut = append(shut, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s", gate.ConditionType, c.Status))
		}
	}
	if containers.ok && len(shut) > 0 {
		return verdict{reason: "ReadinessGatesNotReady", message: strings.Join(shut, ", ")}
	}
	return containers
}

func (p *pod) setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, v verdict) {
	if condition(status, kind) == nil {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind})
	}
	c, value := condition(status, kind), corev1.ConditionFalse
	if v.ok {
		value = corev1.ConditionTrue
	}
	if c.Status != value {
		c.Status, c.LastTransitionTime = value, now()
	}
	c.Reason, c.Message, c.ObservedGeneration = v.reason, v.message, p.object.Generation
}

func condition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &status.Conditions[i]
	}
	return nil
}
