package kubelet

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

// retryDelay follows an error that no watch will report the end of.
const retryDelay = time.Second

// pod is the worker of one pod. Whatever happens pokes it, and it then compares
// what runs with what should.
type pod struct {
	*Kubelet

	node   *node
	dir    string
	wake   chan struct{}
	latest atomic.Pointer[corev1.Pod]
	gone   atomic.Bool
	// real says that a container has a program, and so the pod has files.
	real bool

	mu sync.Mutex
	// object is latest as of the present step.
	object      *corev1.Pod
	startTime   metav1.Time
	inits, apps []*slot
	volumes     map[string]*volume
	attachment  *network.Attachment
	address     string
	initialized bool
	// starting is set while a program's volumes or environment are first read.
	starting bool
	// overdue is set once the pod has passed its active deadline.
	overdue bool
	timer   *time.Timer
	due     time.Time
	warned  map[string]string
}

func newPod(k *Kubelet, n *node, object *corev1.Pod) *pod {
	p := &pod{
		Kubelet: k, node: n, object: object, startTime: now(), wake: make(chan struct{}, 1),
		dir:     filepath.Join(k.Dir, "pods", string(object.UID)),
		real:    k.hasProgram(object.Spec.InitContainers) || k.hasProgram(object.Spec.Containers),
		volumes: map[string]*volume{}, warned: map[string]string{},
	}
	p.latest.Store(object)
	for i := range object.Spec.InitContainers {
		p.inits = append(p.inits, &slot{pod: p, index: i, init: true})
	}
	for i := range object.Spec.Containers {
		p.apps = append(p.apps, &slot{pod: p, index: i})
	}
	return p
}

// update takes a copy from the watch or from a write, whichever is newer.
func (p *pod) update(object *corev1.Pod) {
	for {
		known := p.latest.Load()
		if order, err := resourceversion.CompareResourceVersion(object.ResourceVersion, known.ResourceVersion); err == nil && order <= 0 {
			return
		}
		if p.latest.CompareAndSwap(known, object) {
			p.poke()
			return
		}
	}
}

func (p *pod) poke() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// pokeAt asks for a step no later than at. Each step must ask anew.
func (p *pod) pokeAt(at time.Time) {
	if p.due.IsZero() || at.Before(p.due) {
		p.due = at
	}
}

// change edits the worker's state from another goroutine.
func (p *pod) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.poke()
}

func (p *pod) run(ctx context.Context) {
	for p.node.awake.Pass(ctx) == nil {
		object, status, ended := p.step(ctx)
		if ended && p.gone.Load() {
			_ = os.RemoveAll(p.dir) // or else with the cluster's folder
			return
		}
		if status != nil && !p.gone.Load() {
			// After a conflict, or the pod's removal, the watch will call.
			if err := p.publish(ctx, object, status, ended); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				slog.Warn("a pod's status is not written", "pod", object.Name, "error", err)
				time.AfterFunc(retryDelay, p.poke)
			}
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
			return
		}
	}
}

// step starts and stops what it can, and returns the status that results.
func (p *pod) step(ctx context.Context) (object *corev1.Pod, status *corev1.PodStatus, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.node.awake.IsShut() {
		p.poke()
		return nil, nil, false
	}
	p.object, p.due = p.latest.Load(), time.Time{}
	if !p.ending() {
		p.advance(ctx)
	}
	if p.ending() {
		ended = p.wrapUp(ctx)
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if !p.due.IsZero() {
		p.timer = time.AfterFunc(time.Until(p.due), p.poke)
	}
	return p.object, p.status(ended), ended
}

// ending reports whether no container may start any more.
func (p *pod) ending() bool {
	if seconds := p.object.Spec.ActiveDeadlineSeconds; seconds != nil && !p.finished() {
		deadline := p.startTime.Add(time.Duration(*seconds) * time.Second)
		if p.overdue = p.overdue || time.Now().After(deadline); !p.overdue {
			p.pokeAt(deadline)
		}
	}
	return p.overdue || p.gone.Load() || p.object.DeletionTimestamp != nil || isTerminal(p.object.Status.Phase) || p.finished()
}

// finished reports whether the containers have run their course.
func (p *pod) finished() bool {
	failedInit := slices.ContainsFunc(p.inits, func(s *slot) bool { return s.isDone() && !s.succeeded() })
	return failedInit || !slices.ContainsFunc(p.apps, func(s *slot) bool { return !s.isDone() })
}

func (p *pod) advance(ctx context.Context) {
	if !p.prepare(ctx) {
		return
	}
	for _, s := range p.inits {
		s.tend(ctx)
		if !p.initialized && !s.isPassed() {
			return
		}
	}
	p.initialized = true
	for _, s := range p.apps {
		s.tend(ctx)
	}
}

// prepare gives the pod its volumes and its address, and keeps the volumes fresh.
func (p *pod) prepare(ctx context.Context) bool {
	if p.attachment != nil {
		if p.real {
			_ = p.mountVolumes(ctx) // the old content stays if its source has gone
		}
		return true
	}
	p.starting = p.real
	err := p.mountVolumes(ctx)
	p.starting = false
	if err != nil {
		p.stall("FailedMount", err)
		return false
	}
	if p.attachment, err = p.Network.Attach(p.real); err != nil {
		p.Fail(fmt.Errorf("pod %s gets no network: %w", p.object.Name, err))
		return false
	}
	p.address = p.attachment.Address.String()
	return true
}

// stall records why the pod cannot go on, and tries again unless a watch will call.
func (p *pod) stall(reason string, cause error) {
	if !apierrors.IsNotFound(cause) {
		p.pokeAt(time.Now().Add(retryDelay))
	}
	if p.warned[reason] != cause.Error() {
		p.warned[reason] = cause.Error()
		p.events.Event(p.object, corev1.EventTypeWarning, reason, cause.Error())
	}
}

// wrapUp stops the containers, sidecars last, and reports whether all have ended.
func (p *pod) wrapUp(ctx context.Context) bool {
	grace, running := p.grace(), false
	slots := slices.Concat(p.inits, p.apps)
	for _, s := range slices.Backward(slots) {
		if !s.isRunning() {
			continue
		}
		s.current.killAfter(grace)
		if !running || !s.isSidecar() {
			s.current.stop(ctx)
		}
		running = true
	}
	if !running && p.attachment != nil {
		p.attachment.Close()
		p.attachment = nil
	}
	return !running
}

func (p *pod) grace() time.Duration {
	seconds := p.object.DeletionGracePeriodSeconds
	if seconds == nil {
		seconds = p.object.Spec.TerminationGracePeriodSeconds
	}
	if seconds == nil || p.gone.Load() {
		return leastGrace
	}
	return max(time.Duration(*seconds)*time.Second, leastGrace)
}

// publish writes the status, and then finishes the deletion of a pod that has ended.
func (p *pod) publish(ctx context.Context, object *corev1.Pod, status *corev1.PodStatus, ended bool) error {
	pods := p.Client.CoreV1().Pods(object.Namespace)
	if !equality.Semantic.DeepEqual(status, &object.Status) {
		changed := *object.DeepCopy()
		changed.Status = *status
		written, err := pods.UpdateStatus(ctx, &changed, metav1.UpdateOptions{FieldManager: "kubelet"})
		if err != nil {
			return err
		}
		if written.ResourceVersion != object.ResourceVersion {
			p.update(written)
			return nil
		}
	}
	if grace := object.DeletionGracePeriodSeconds; !ended || grace == nil || *grace == 0 {
		return nil
	}
	return pods.Delete(ctx, object.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(object.UID)),
	})
}

func isTerminal(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}
