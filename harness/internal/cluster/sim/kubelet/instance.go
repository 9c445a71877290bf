package kubelet

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/gate"
	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
)

// leastGrace is what a kubelet grants even when it is told to grant nothing.
const leastGrace = 2 * time.Second

// process is what runs in a container: a program or a stub.
type process interface {
	Terminate()
	Kill()
	Freeze(frozen bool)
	// Wait returns the exit code and the termination message.
	Wait() (code int, message string)
	Exec(ctx context.Context, argv []string, streams container.Streams) (int, error)
}

// instance is one run of a container.
type instance struct {
	pod       *pod
	spec      *corev1.Container
	id        string
	address   string
	began     time.Time
	startedAt metav1.Time
	log       *log
	process   process
	isStub    bool
	// thawed is shut while a fault has frozen the instance.
	thawed gate.Gate
	done   chan struct{}

	// The pod's lock guards the rest.
	started, ready bool
	stopping       bool
	// replaced says that it was stopped for a new image.
	replaced bool
	killAt   time.Time
	ended    time.Time
	exit     *corev1.ContainerStateTerminated
}

func newInstance(p *pod, spec *corev1.Container) *instance {
	return &instance{
		pod: p, spec: spec, id: "sim://" + strings.ToLower(rand.Text()), address: p.address,
		began: time.Now(), startedAt: now(), log: newLog(), done: make(chan struct{}),
	}
}

// launch starts the instance, or leaves it exited.
func (i *instance) launch(ctx context.Context, image cluster.Image, env environment) {
	var err error
	argv := env.expandAll(slices.Concat(i.spec.Command, i.spec.Args))
	if i.isStub = !image.HasProgram(); i.isStub {
		life := stub.LifeOf(*image.Stub, i.pod.object, i.spec, argv)
		_, _ = i.log.Write([]byte(life.Output))
		if life.Ends && life.After == 0 {
			i.finish(life.Exit, "")
			return
		}
		i.process, err = i.startStub(*image.Stub, life)
		i.started, i.ready = true, true
	} else {
		i.process, err = i.startProgram(image, argv, env)
	}
	if err != nil {
		i.finish(128, err.Error())
		i.exit.Reason = "StartError"
		i.pod.events.Eventf(i.pod.object, corev1.EventTypeWarning, "Failed", "Error: %v", err)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		code, message := i.process.Wait()
		cancel()
		i.pod.change(func() { i.finish(code, message) })
	}()
	if !i.isStub {
		i.started = i.spec.StartupProbe == nil && postStart(i.spec) == nil
		i.ready = i.spec.ReadinessProbe == nil
		go i.watchOver(ctx)
	}
}

func (i *instance) finish(code int, message string) {
	i.log.close()
	if message == "" && code != 0 && i.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = i.log.tail()
	}
	i.ended = time.Now()
	i.exit = &corev1.ContainerStateTerminated{
		ExitCode: int32(code), Reason: "Completed", Message: message, StartedAt: i.startedAt, FinishedAt: now(), ContainerID: i.id,
	}
	if code != 0 {
		i.exit.Reason = "Error"
	}
	close(i.done)
}

// stop runs the preStop hook and then asks the process to end.
func (i *instance) stop(ctx context.Context) {
	if i.stopping {
		return
	}
	i.stopping = true
	go func() {
		ctx, cancel := i.lifetime(ctx)
		defer cancel()
		if hooks := i.spec.Lifecycle; hooks != nil && hooks.PreStop != nil && i.hook(ctx, hooks.PreStop) != nil && ctx.Err() == nil {
			i.warn("FailedPreStopHook", "PreStopHook failed")
		}
		i.process.Terminate()
	}()
}

// killAfter sets the end of the grace period, or brings it forward.
func (i *instance) killAfter(grace time.Duration) {
	at := time.Now().Add(grace)
	if !i.killAt.IsZero() && i.killAt.Before(at) {
		return
	}
	i.killAt = at
	go func() {
		select {
		case <-i.done:
		case <-time.After(grace):
			_ = i.pod.node.awake.Pass(context.Background()) // cannot fail
			i.process.Kill()
		}
	}()
}

// lifetime returns a context that ends with the instance.
func (i *instance) lifetime(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-i.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func (i *instance) warn(reason, message string) {
	i.pod.events.Event(i.pod.latest.Load(), corev1.EventTypeWarning, reason, message)
}

func postStart(spec *corev1.Container) *corev1.LifecycleHandler {
	if spec.Lifecycle == nil {
		return nil
	}
	return spec.Lifecycle.PostStart
}
