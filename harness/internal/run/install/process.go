package install

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

const (
	// A process that exits by itself is started again after a pause that doubles
	// from minBackoff to maxBackoff, and starts over once it has run for that long.
	minBackoff, maxBackoff = 100 * time.Millisecond, 5 * time.Second
	// stopGrace is the time from SIGTERM to SIGKILL.
	stopGrace = 5 * time.Second
	// cannotStart is a shell's exit code for a program that is not there.
	cannotStart = 127
)

// process keeps a local operator running.
type process struct {
	*operator
	command child.Command
	// quit ends the restarts, and done is closed after the last exit.
	quit context.CancelFunc
	done chan struct{}

	mu sync.Mutex
	// instance is nil between an exit and the next start, which closes next.
	instance *instance
	next     chan struct{}
}

// instance is one start of a process.
type instance struct {
	child.Process
	output    *lineWriter
	signalled atomic.Bool
	// dead is closed once its exit is recorded.
	dead chan struct{}
}

func (o *operator) startProcess(ctx context.Context, command child.Command) (*process, error) {
	p := &process{operator: o, command: command, done: make(chan struct{}), next: make(chan struct{})}
	first, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	var lifetime context.Context
	lifetime, p.quit = context.WithCancel(o.set.background)
	o.set.workers.Go(func() { p.supervise(lifetime, first) })
	return p, nil
}

func (p *process) start(ctx context.Context) (*instance, error) {
	i := &instance{dead: make(chan struct{}), output: &lineWriter{emit: func(line string) { p.logged(p.name, line) }}}
	command := p.command
	command.Output = i.output
	var err error
	if i.Process, err = p.set.env.Cluster.Start(ctx, command); err != nil {
		return nil, fmt.Errorf("start %s: %w", command.Argv[0], err)
	}
	p.started(p.name)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instance = i
	close(p.next)
	return i, nil
}

func (p *process) supervise(lifetime context.Context, i *instance) {
	defer close(p.done)
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		if i != nil {
			p.reap(lifetime, i)
		}
		if i != nil && i.signalled.Load() || time.Since(began) > maxBackoff {
			backoff = minBackoff
		}
		pause(lifetime, backoff)
		if lifetime.Err() != nil {
			return
		}
		var err error
		if i, err = p.start(lifetime); err != nil && lifetime.Err() == nil {
			p.logged(p.name, "seatrial: "+err.Error())
			p.exited(p.name, cannotStart, false)
		}
	}
}

// reap waits for an instance's end, which it brings about if lifetime ends first.
func (p *process) reap(lifetime context.Context, i *instance) {
	defer close(i.dead)
	defer context.AfterFunc(lifetime, func() { i.terminate(p.set.background) })()
	code, err := i.Wait()
	i.output.flush()
	if err != nil {
		p.logged(p.name, "seatrial: "+err.Error())
	}
	p.mu.Lock()
	p.instance, p.next = nil, make(chan struct{})
	p.mu.Unlock()
	p.exited(p.name, code, i.signalled.Load())
	if i.signalled.Load() {
		ctx, cancel := context.WithTimeout(p.set.background, stopGrace)
		defer cancel()
		p.expireLocks(ctx, func(string) bool { return true })
	}
}

// terminate asks first, unless hurry has ended. A signal fails only if the
// process is gone already.
func (i *instance) terminate(hurry context.Context) {
	i.signalled.Store(true)
	_ = i.Signal(syscall.SIGTERM)
	_ = i.Signal(syscall.SIGCONT)
	select {
	case <-i.dead:
		return
	case <-hurry.Done():
	case <-time.After(stopGrace):
	}
	_ = i.Signal(syscall.SIGKILL)
}

// running returns the instance, after its start if there is none.
func (p *process) running(ctx context.Context) (*instance, error) {
	for {
		p.mu.Lock()
		i, next := p.instance, p.next
		p.mu.Unlock()
		if i != nil {
			return i, nil
		}
		select {
		case <-next:
		case <-p.done:
			return nil, &NotRunningError{Operator: p.name, Reason: "its process was stopped"}
		case <-ctx.Done():
			return nil, &NotRunningError{Operator: p.name, Reason: "its process keeps exiting"}
		}
	}
}

func (p *process) kill(ctx context.Context) error {
	i, err := p.running(ctx)
	if err != nil {
		return err
	}
	i.signalled.Store(true)
	if err := i.Signal(syscall.SIGKILL); err != nil {
		return fmt.Errorf("kill operator %q: %w", p.name, err)
	}
	return p.awaitEnd(ctx, i.dead)
}

func (p *process) freeze(ctx context.Context) (cluster.Undo, error) {
	i, err := p.running(ctx)
	if err != nil {
		return nil, err
	}
	if err := i.Signal(syscall.SIGSTOP); err != nil {
		return nil, fmt.Errorf("freeze operator %q: %w", p.name, err)
	}
	return func(context.Context) error {
		select {
		case <-i.dead:
			return nil
		default:
			return i.Signal(syscall.SIGCONT)
		}
	}, nil
}

func (p *process) stop(ctx context.Context) error {
	p.quit()
	return p.awaitEnd(ctx, p.done)
}

func (p *process) awaitEnd(ctx context.Context, ended <-chan struct{}) error {
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the process of operator %q has not ended: %w", p.name, ctx.Err())
	}
}
