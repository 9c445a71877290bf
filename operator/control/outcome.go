package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// Deadline bounds the work of one pass, and separately its status write.
	Deadline = 15 * time.Second
	// Ready is the condition that sums up the last pass.
	Ready = "Ready"

	// Watches start nearly every pass. These periods cover for a lost event.
	recheck = 3 * time.Second
	resync  = 30 * time.Second
)

// Wait ends a pass that cannot go on until something else has happened.
type Wait struct {
	Reason, Message string
	// Poll is how soon to look again at something that cannot be watched.
	Poll time.Duration
}

func (w *Wait) Error() string { return w.Message }

// Waitf makes a Wait with a formatted message.
func Waitf(reason, format string, args ...any) *Wait {
	return &Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Result says when to pass again, given how a pass ended.
func Result(outcome error) (reconcile.Result, error) {
	wait, waiting := errors.AsType[*Wait](outcome)
	switch {
	case outcome == nil:
		return reconcile.Result{RequeueAfter: resync}, nil
	case waiting && wait.Poll > 0:
		return reconcile.Result{RequeueAfter: wait.Poll}, nil
	case waiting:
		return reconcile.Result{RequeueAfter: recheck}, nil
	case apierrors.IsConflict(outcome):
		return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
	default:
		return reconcile.Result{}, outcome
	}
}

// Report puts the outcome of a pass into obj's Ready condition, saves the
// status if it differs from that of before, and says when to pass again.
func (e Env) Report(ctx context.Context, before, obj client.Object, conditions *[]metav1.Condition, outcome error) (reconcile.Result, error) {
	ready, eventType := readyCondition(outcome)
	ready.ObservedGeneration = obj.GetGeneration()
	last := meta.FindStatusCondition(*conditions, Ready)
	news := last == nil || last.Reason != ready.Reason
	meta.SetStatusCondition(conditions, ready)

	if err := e.SaveStatus(ctx, before, obj); err != nil {
		return Result(err)
	}
	if news {
		log.FromContext(ctx).Info(ready.Message, "reason", ready.Reason)
		e.Events.Eventf(obj, nil, eventType, ready.Reason, "Reconcile", "%s", ready.Message)
	}
	return Result(outcome)
}

// SaveStatus writes obj's status if it has changed, unless the stored object
// has changed too.
func (e Env) SaveStatus(ctx context.Context, before, obj client.Object) error {
	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	return Wrap("update the status of", obj, client.IgnoreNotFound(e.Client.Status().Update(ctx, obj)))
}

func readyCondition(outcome error) (ready metav1.Condition, eventType string) {
	if outcome == nil {
		ready = metav1.Condition{Type: Ready, Status: metav1.ConditionTrue, Reason: "Reconciled", Message: "the cluster is as specified"}
		return ready, corev1.EventTypeNormal
	}
	ready = metav1.Condition{Type: Ready, Status: metav1.ConditionFalse, Reason: "ReconcileFailed", Message: outcome.Error()}
	if wait, ok := errors.AsType[*Wait](outcome); ok {
		ready.Reason = wait.Reason
		return ready, corev1.EventTypeNormal
	}
	if errors.Is(outcome, context.DeadlineExceeded) {
		ready.Reason = "DeadlineExceeded"
	}
	return ready, corev1.EventTypeWarning
}
