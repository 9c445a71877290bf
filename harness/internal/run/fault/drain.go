package fault

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// drain cordons the node of a pod and evicts what runs there, as kubectl does.
// Evictions that a budget refuses are tried again for as long as the fault lasts.
func (f *fault) drain(ctx context.Context, pod *corev1.Pod) (recovery, error) {
	node := history.Ref{Kind: "Node", Name: pod.Spec.NodeName}
	f.onHeal(func(ctx context.Context) error { return f.cordon(ctx, node.Name, false) })
	if err := f.cordon(ctx, node.Name, true); err != nil {
		return nil, err
	}
	d := &draining{stalled: make(chan struct{}), done: make(chan struct{})}
	evictions, stop := context.WithCancel(context.Background())
	go d.run(evictions, f.Kube, node.Name)
	f.onHeal(func(context.Context) error {
		stop()
		<-d.done
		return nil
	})

	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	go func() {
		select {
		case <-d.stalled:
		case <-d.done:
		case <-ctx.Done():
		}
		cancel()
	}()
	if f.spec.When != nil {
		// The operator is waiting for its reply, and a pod may need it in order to end.
		_ = f.awaitPod(ctx, pod, "terminate", func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	} else {
		<-ctx.Done()
	}
	progress, err := d.progress()
	if err != nil {
		return nil, fmt.Errorf("draining %s: %w", node, err)
	}
	f.fired(fmt.Sprintf("%s, which hosted Pod/%s, is cordoned; %s", node, pod.Name, progress), append(refsOf(pod), node)...)
	return seen(func() string {
		progress, _ := d.progress()
		return fmt.Sprintf("%s is uncordoned; %s", node, progress)
	}), nil
}

func (f *fault) cordon(ctx context.Context, name string, on bool) error {
	return kube.Retry(ctx, func() error {
		node, err := f.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return drain.RunCordonOrUncordon(&drain.Helper{Ctx: ctx, Client: f.Kube}, node, on)
	})
}

// draining is a drain under way.
type draining struct {
	// stalled is closed when the first eviction is refused.
	stalled chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	evicted int
	refused bool
	err     error
}

func (d *draining) run(ctx context.Context, client *kube.Client, node string) {
	defer close(d.done)
	err := drain.RunNodeDrain(&drain.Helper{
		Ctx: ctx, Client: client, Out: io.Discard, ErrOut: d,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
		GracePeriodSeconds: -1, EvictErrorRetryDelay: time.Second,
		OnPodDeletionOrEvictionFinished: func(_ *corev1.Pod, _ bool, err error) {
			d.mu.Lock()
			defer d.mu.Unlock()
			if err == nil {
				d.evicted++
			}
		},
	}, node)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err = err
}

// Write takes kubectl's warnings, the only place where it tells of a refusal.
func (d *draining) Write(warning []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.refused && strings.Contains(string(warning), "will retry") {
		d.refused = true
		close(d.stalled)
	}
	return len(warning), nil
}

func (d *draining) progress() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	progress := count(d.evicted, "pod has", "pods have") + " left"
	if d.refused {
		progress += ", and an eviction was refused"
	}
	return progress, d.err
}
