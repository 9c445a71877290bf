package fault

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/harness/internal/run/install"
)

// Crash kills the operator. It is over when the operator runs again.
func (f *fault) Crash(ctx context.Context) (recovery, error) {
	operator, err := f.operator(ctx)
	if err != nil {
		return nil, err
	}
	lift := f.Proxy.Fence(operator.Name())
	killed, err := operator.Kill(ctx)
	connections := lift()
	if err != nil {
		return nil, err
	}
	where := "its process"
	if len(killed) > 0 {
		where = list(killed)
	}
	f.fired(fmt.Sprintf("%s was killed (%s) with %s to the API server open",
		operator.Name(), where, count(connections, "connection", "connections")), killed...)
	f.end()
	return func(ctx context.Context) (string, error) { return f.awaitRestart(ctx, operator) }, nil
}

// operator returns the fault's victim. One that has just made the triggering
// request is running; any other may still be coming back from an earlier fault.
func (f *fault) operator(ctx context.Context) (install.Operator, error) {
	operator, err := f.Operators.Operator(victim(f.spec))
	if err != nil || f.spec.When != nil && subject(f.spec) == victim(f.spec) {
		return operator, err
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	return operator, operator.AwaitRunning(ctx)
}

func (f *fault) awaitRestart(ctx context.Context, operator install.Operator) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	err := operator.AwaitRunning(ctx)
	if _, uninstalled := f.Operators.Operator(operator.Name()); uninstalled != nil {
		return operator.Name() + " has been uninstalled", nil
	}
	return operator.Name() + " runs again", err
}
