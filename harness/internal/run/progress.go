package run

import (
	"context"
	"errors"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// mostTimeouts bounds a step that keeps making progress.
const mostTimeouts = 10

// whileProgressing returns a context that ends when no object has been added for
// that long. To write many objects, or large ones, takes a busy machine a while.
func (r *run) whileProgressing(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, end := context.WithTimeout(ctx, mostTimeouts*timeout)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for left := timeout; left > 0; left = timeout - time.Since(r.monitor.lastAdded()) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, end
}

// unanswered reports whether a write ran out of time with nothing but the cluster's
// own slowness in its way: no webhook, and no refusal.
func unanswered(ctx context.Context, err error) bool {
	status := apierrors.APIStatus(nil)
	refused := errors.As(err, &status) && !apierrors.IsTooManyRequests(err) && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err)
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded) && !refused && !hook.MatchString(err.Error())
}

// hook is a webhook, or one of Helm's.
var hook = regexp.MustCompile(`hook|(pre|post)-(install|upgrade)`)
