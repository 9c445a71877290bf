package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// ControlPlane stops the API server, and starts it again at once or when
// the fault's duration is over.
func (f *fault) ControlPlane(ctx context.Context) (recovery, error) {
	lost, stopped := f.Proxy.Watches(""), time.Now()
	start, err := f.Cluster.(cluster.Machines).StopAPIServer(ctx)
	if err != nil {
		return nil, err
	}
	f.onHeal(start)
	probe, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if f.ready(probe) == nil {
		return nil, errors.New("the API server still answers after it was stopped")
	}
	f.fired("the API server no longer answers /readyz")
	if f.spec.For == 0 {
		f.end()
	}
	return func(ctx context.Context) (string, error) {
		if err := kube.Retry(ctx, func() error { return f.ready(ctx) }); err != nil {
			return "", fmt.Errorf("the restarted API server: %w", err)
		}
		proof := fmt.Sprintf("the API server is ready again after %s; ", since(stopped))
		// client-go backs off for up to this long.
		return proof + f.awaitWatches(ctx, lost, 30*time.Second), nil
	}, nil
}

func (f *fault) ready(ctx context.Context) error {
	return f.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}
