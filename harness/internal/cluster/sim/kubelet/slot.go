package kubelet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
)

// Restarts back off as a kubelet's do, but sooner: its delays go from 10 s to 5 min.
const (
	firstBackOff = 250 * time.Millisecond
	lastBackOff  = 2 * time.Second
	// forgiveAfter is how long a container must run for its back-off to start anew.
	forgiveAfter = time.Minute
)

// slot is one container of a pod's spec, through all its restarts. The pod's
// lock guards it.
type slot struct {
	pod   *pod
	init  bool
	index int

	current, previous *instance
	restarts          int32
	backOff           time.Duration
	// waiting is why there is no new instance.
	waiting *corev1.ContainerStateWaiting
}

func (s *slot) spec() *corev1.Container {
	if s.init {
		return &s.pod.object.Spec.InitContainers[s.index]
	}
	return &s.pod.object.Spec.Containers[s.index]
}

func (s *slot) policy() corev1.RestartPolicy {
	if own := s.spec().RestartPolicy; own != nil {
		return corev1.RestartPolicy(*own)
	}
	if s.init && s.pod.object.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return corev1.RestartPolicyOnFailure
	}
	return s.pod.object.Spec.RestartPolicy
}

func (s *slot) isSidecar() bool { return s.init && s.policy() == corev1.RestartPolicyAlways }
func (s *slot) isRunning() bool { return s.current != nil && s.current.exit == nil }
func (s *slot) hasExited() bool { return s.current != nil && s.current.exit != nil }
func (s *slot) succeeded() bool { return s.hasExited() && s.current.exit.ExitCode == 0 }

// isDone reports whether the container has exited for good.
func (s *slot) isDone() bool {
	if !s.hasExited() || s.current.replaced {
		return false
	}
	return s.policy() == corev1.RestartPolicyNever || s.policy() == corev1.RestartPolicyOnFailure && s.succeeded()
}

// isPassed reports whether the container after this init container may start.
func (s *slot) isPassed() bool {
	if s.isSidecar() {
		return s.isRunning() && s.current.started
	}
	return s.succeeded()
}

// tend starts the container if it should run, and stops it if its image has changed.
func (s *slot) tend(ctx context.Context) {
	p, spec := s.pod, s.spec()
	switch _, invalid := reference.ParseNormalizedNamed(spec.Image); {
	case s.isRunning():
		if s.current.spec.Image != spec.Image {
			s.current.replaced = true
			s.current.killAfter(p.grace())
			s.current.stop(ctx)
		}
	case s.isDone(), s.isBackingOff():
	case invalid != nil:
		s.wait("InvalidImageName", fmt.Errorf("parse image name %q: %w", spec.Image, invalid))
	case strings.HasPrefix(spec.Image, unpullable):
		s.wait("ErrImagePull", fmt.Errorf("pull image %q: no such registry", spec.Image))
	default:
		s.start(ctx)
	}
}

func (s *slot) isBackingOff() bool {
	if !s.hasExited() || s.current.replaced {
		return false
	}
	if s.current.ended.Sub(s.current.began) > forgiveAfter {
		s.backOff = 0
	}
	until := s.current.ended.Add(max(s.backOff, firstBackOff))
	if time.Now().After(until) {
		return false
	}
	s.pod.pokeAt(until)
	if s.backOff > 0 && s.waiting == nil {
		object := s.pod.object
		what := fmt.Sprintf("%s_%s(%s)", object.Name, object.Namespace, object.UID)
		s.waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", s.backOff, s.spec().Name, what),
		}
		s.pod.events.Eventf(object, corev1.EventTypeWarning, "BackOff", "Back-off restarting failed container %s in pod %s", s.spec().Name, what)
	}
	return true
}

func (s *slot) wait(reason string, cause error) {
	s.waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: cause.Error()}
	s.pod.stall("Failed", fmt.Errorf("Error: %w", cause)) //nolint:staticcheck // the kubelet's wording
}

func (s *slot) start(ctx context.Context) {
	p, spec := s.pod, s.spec()
	image := p.image(spec.Image)
	p.starting = image.HasProgram()
	env, err := p.environment(ctx, spec, image)
	p.starting = false
	if err != nil {
		s.wait("CreateContainerConfigError", err)
		return
	}
	if s.current != nil {
		s.restarts++
		s.backOff = min(2*max(s.backOff, firstBackOff), lastBackOff)
	}
	s.previous, s.current, s.waiting = s.current, newInstance(p, spec), nil
	s.current.launch(ctx, image, env)
	if s.hasExited() {
		p.poke()
	}
}

func (s *slot) status() corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: s.spec().Name, Image: s.spec().Image, RestartCount: s.restarts, Started: new(false)}
	i := s.current
	if i == nil {
		status.State.Waiting = s.waiting
		if s.waiting == nil && len(s.pod.inits) > 0 {
			status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		} else if s.waiting == nil {
			status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		}
		return status
	}
	status.ContainerID, status.Image, status.ImageID = i.id, i.spec.Image, "sim://"+i.spec.Image
	if s.previous != nil {
		status.LastTerminationState.Terminated = s.previous.exit
	}
	switch {
	case i.exit == nil:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: i.startedAt}
		status.Started, status.Ready = new(i.started), i.started && i.ready && (!s.init || s.isSidecar())
	case s.waiting != nil:
		status.State.Waiting, status.LastTerminationState.Terminated = s.waiting, i.exit
	default:
		status.State.Terminated = i.exit
		status.Ready = s.init && !s.isSidecar() && s.succeeded()
	}
	return status
}
