package install

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// logFollower records each line of one container once, across its restarts and
// across broken streams.
type logFollower struct {
	*operator
	namespace, pod, container string

	status  atomic.Pointer[corev1.ContainerStatus]
	changed signal
	gone    chan struct{}
	// recorded counts the lines of each of the container's lives. A request can
	// only ask for the current or the previous life, and may race with a
	// restart, so a life is known by the time of its first line.
	recorded map[string]int
}

func (o *operator) followLog(pod *corev1.Pod, container string) *logFollower {
	f := &logFollower{
		operator: o, namespace: pod.Namespace, pod: pod.Name, container: container,
		changed: newSignal(), gone: make(chan struct{}), recorded: map[string]int{},
	}
	f.status.Store(&corev1.ContainerStatus{})
	o.set.workers.Go(func() { f.run(o.set.background) })
	return f
}

func (f *logFollower) update(status corev1.ContainerStatus) {
	f.status.Store(&status)
	f.changed.raise()
}

// finish lets an open stream run to its end, and opens no other.
func (f *logFollower) finish() { close(f.gone) }

func (f *logFollower) run(ctx context.Context) {
	var drained int32 // the lives before this one are read to their end
	var again <-chan time.Time
	for backoff := rewatchPause; ; {
		select {
		case <-f.changed:
			backoff = rewatchPause
		case <-again:
			backoff = min(2*backoff, 2*time.Second)
		case <-f.gone:
			return
		case <-ctx.Done():
			return
		}
		again = nil
		status := f.status.Load()
		if status.State.Running == nil && status.State.Terminated == nil && status.LastTerminationState.Terminated == nil {
			continue
		}
		if status.RestartCount > drained && f.read(ctx, corev1.PodLogOptions{Previous: true}) == nil {
			drained = status.RestartCount
		}
		if err := f.read(ctx, corev1.PodLogOptions{Follow: true}); err != nil || status.State.Running != nil {
			again = time.After(backoff)
		}
	}
}

func (f *logFollower) read(ctx context.Context, options corev1.PodLogOptions) error {
	options.Container, options.Timestamps = f.container, true
	stream, err := f.set.env.Kube.CoreV1().Pods(f.namespace).GetLogs(f.pod, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	var first string
	var count int
	lines := &lineWriter{emit: func(line string) {
		stamp, text, _ := strings.Cut(line, " ")
		if _, err := time.Parse(time.RFC3339Nano, stamp); err != nil {
			return // the kubelet's own complaint
		}
		if count++; count == 1 {
			first = stamp
		}
		if count > f.recorded[first] {
			f.recorded[first] = count
			f.logged(f.pod, text)
		}
	}}
	if _, err := io.Copy(lines, stream); err != nil {
		return err // a half line comes whole with the next read
	}
	lines.flush()
	return nil
}
