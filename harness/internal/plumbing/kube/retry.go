package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// passing matches the internal errors that go away by themselves. The API
// server tells them from lasting ones only in words.
var passing = regexp.MustCompile(`failed calling webhook|conversion webhook for .* failed|etcdserver: (leader changed|request timed out|no leader|too many)|rpc error: code = Unavailable`)

// Transient reports whether the same request may succeed later: the API server
// is away or busy, or a webhook is not up yet.
func Transient(err error) bool {
	if err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) ||
			apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
			status.Status().Code >= 500 && (apierrors.IsUnexpectedServerError(err) || passing.MatchString(status.Status().Message))
	}
	var broken *net.OpError
	return errors.As(err, &broken) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) ||
		utilnet.IsTimeout(err) && !errors.Is(err, context.DeadlineExceeded)
}

// Retry calls try until its error is not Transient. If ctx ends first, the
// error wraps both ctx's and the last one.
func Retry(ctx context.Context, try func() error) error {
	return retryIf(ctx, Transient, try)
}

func retryIf(ctx context.Context, again func(error) bool, try func() error) error {
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		err := try()
		switch {
		case err != nil && again(err):
			last = err
		case err == nil || last == nil || ctx.Err() == nil:
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", last, ctx.Err())
		case <-time.After(pause):
		}
	}
}
