package run

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/matcher"
)

// undefinedPause is the wait before a kind that is not served yet is looked for again.
const undefinedPause = 200 * time.Millisecond

// backlog is how many changes may wait for their judgement before the watch is held up.
const backlog = 512

// watcher follows a condition on a watch of its own. That watch begins with a
// consistent read, so it never shows a copy older than an earlier step's write.
type watcher struct {
	run       *run
	spec      scenario.Condition
	condition *matcher.Condition
	updates   chan recorder.Update
	selected  *selection // set before the first update that is no error
	view      view
	schema    *matcher.Schema
	hasSchema bool
	// unsatisfied is closed once the first read has turned out not to be enough.
	unsatisfied chan struct{}
	asked       int
}

// follower is a selection's guard or await.
type follower func(*selection, context.Context, func(recorder.Update) bool)

// watch starts a watcher, which runs until ctx ends.
func (r *run) watch(ctx context.Context, spec scenario.Condition, by follower) (*watcher, error) {
	compiled, err := matcher.Compile(spec, r.scenario.Vars)
	if err != nil {
		return nil, err
	}
	w := &watcher{run: r, spec: spec, condition: compiled, updates: make(chan recorder.Update, backlog), unsatisfied: make(chan struct{})}
	w.view.err = errNoAnswer
	go w.follow(ctx, by)
	return w, nil
}

func (w *watcher) follow(ctx context.Context, by follower) {
	send := func(u recorder.Update) bool {
		select {
		case w.updates <- u:
		case <-ctx.Done():
		}
		// Most conditions hold at once, and a watch costs more than the read.
		select {
		case <-w.unsatisfied:
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	for {
		selected, err := w.run.resolve(w.spec.Selection)
		if err == nil {
			w.selected = selected
			by(selected, ctx, send)
			return
		}
		if !send(recorder.Update{Err: err}) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(undefinedPause):
		}
	}
}

// next yields the next update.
func (w *watcher) next() <-chan recorder.Update {
	if w.asked++; w.asked == 2 {
		close(w.unsatisfied)
	}
	return w.updates
}

// take applies an update. It returns how the condition fails, or nil if it
// holds, and whether the cluster could be read at all.
func (w *watcher) take(ctx context.Context, u recorder.Update) (failed *failure, known bool) {
	w.view.update(u)
	if w.view.err != nil {
		return unreadable(w.spec.Selection, w.view.err), false
	}
	items := w.view.items()
	if !w.hasSchema && len(w.spec.Match) > 0 && len(items) > 0 {
		if err := w.fetchSchema(ctx); err != nil {
			return unreadable(w.spec.Selection, err), false
		}
	}
	mismatch := w.condition.Eval(items, w.schema)
	if mismatch == nil || w.spec.Some && slices.ContainsFunc(items, func(item *unstructured.Unstructured) bool {
		return w.condition.Eval([]*unstructured.Unstructured{item}, w.schema) == nil
	}) {
		return nil, true
	}
	failed = &failure{reason: mismatch.Reason, message: mismatch.Message, details: mismatch.Details}
	for _, object := range mismatch.Objects {
		failed.objects = append(failed.objects, history.RefOf(object))
	}
	if len(failed.objects) == 0 {
		failed.objects = []history.Ref{w.selected.ref}
	}
	return failed, true
}

func (w *watcher) fetchSchema(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, w.run.scenario.Timeout)
	defer cancel()
	return kube.Retry(ctx, func() (err error) {
		w.schema, err = matcher.FetchSchema(ctx, w.run.kube.Discovery(), w.selected.mapping.GroupVersionKind)
		w.hasSchema = err == nil
		return err
	})
}
