package install

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// reopenPause is the first wait before a broken log is opened again.
const reopenPause = 200 * time.Millisecond

// logFollower records each line of one container once, across its restarts and
// across broken streams.
type logFollower struct {
	*operator
	namespace, pod, container string

	status   atomic.Pointer[corev1.ContainerStatus]
	changed  signal
	gone     chan struct{}
	recorded transcript
}

func (o *operator) followLog(pod *corev1.Pod, container string) *logFollower {
	f := &logFollower{
		operator: o, namespace: pod.Namespace, pod: pod.Name, container: container,
		changed: newSignal(), gone: make(chan struct{}),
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
	for backoff := reopenPause; ; {
		select {
		case <-f.changed:
			backoff = reopenPause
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
	lines := &lineWriter{emit: f.recorded.resume(func(text string) { f.logged(f.pod, text) })}
	if _, err := io.Copy(lines, stream); err != nil {
		return err // a half line comes whole with the next read
	}
	lines.flush()
	return nil
}

// transcript is the spans of time whose lines are recorded: one for each life
// of a container. A request can only ask for the current or the previous life,
// and may race with a restart, so only the times tell which one it got.
type transcript []*span

type span struct {
	first, last time.Time
	// atLast counts the lines with the last time.
	atLast int
}

// resume takes one stream's stamped lines, and emits those that are new.
func (t *transcript) resume(emit func(text string)) func(line string) {
	var current *span
	var known span
	return func(line string) {
		stamp, text, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if err != nil {
			return // the kubelet's own complaint
		}
		if current == nil {
			current = t.spanAt(at)
			known = *current
		}
		if known.atLast > 0 && !at.After(known.last) {
			if at.Equal(known.last) {
				known.atLast--
			}
			return
		}
		known.atLast = 0
		if at.After(current.last) {
			current.last, current.atLast = at, 0
		}
		if at.Equal(current.last) {
			current.atLast++
		}
		emit(text)
	}
}

func (t *transcript) spanAt(at time.Time) *span {
	for _, s := range *t {
		if !at.Before(s.first) && !at.After(s.last) {
			return s
		}
	}
	s := &span{first: at, last: at}
	*t = append(*t, s)
	return s
}
