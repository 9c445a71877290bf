package fault

import (
	"context"

	"github.com/seatrial/seatrial/harness/internal/cluster/provisioner"
	"github.com/seatrial/seatrial/harness/internal/history"
)

func (f *fault) Storage(_ context.Context) (recovery, error) {
	return f.keep(f.Provisioner.Stall(f.spec.Storage.Class), "waits for its volume"), nil
}

func (f *fault) LoadBalancer(_ context.Context) (recovery, error) {
	return f.keep(f.Provisioner.Withhold(f.spec.LoadBalancer.Service), "waits for its address"), nil
}

// keep makes a hold last as long as the fault, which fires when something is held back.
func (f *fault) keep(hold *provisioner.Hold, waits string) recovery {
	hit := func(ref provisioner.Ref) {
		f.fired(ref.String()+" "+waits, history.Ref{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	}
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case ref := <-hold.Hit():
			hit(ref)
		case <-f.ending:
		}
	}()
	return func(ctx context.Context) (string, error) {
		// Release lifts the hold before it looks at ctx.
		proof, err := hold.Release(ctx)
		<-watched
		select {
		case ref := <-hold.Hit():
			hit(ref)
		default:
		}
		return proof, err
	}
}
