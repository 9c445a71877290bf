// Package child starts processes that never outlive the harness.
package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child/guard"
)

// outputGrace bounds the wait for output that an escaped process holds open.
const outputGrace = 2 * time.Second

// Command is a local program. Env is its whole environment.
type Command struct {
	Argv   []string
	Dir    string
	Env    []string
	Output io.Writer
}

// Process is a started Command.
type Process interface {
	// Signal reaches the process and its children.
	Signal(os.Signal) error
	// Wait returns the exit code, or 128 plus the signal, once all output is written.
	Wait() (code int, err error)
}

// Start runs cmd under a guard: a copy of this program that kills the command
// and its descendants when the harness ends, even by SIGKILL. Descendants are
// also killed when the command itself exits.
//
// A bare program name is looked up in the harness's PATH, and a relative path
// in cmd.Dir. Ctrl-C at a terminal does not reach the command.
func Start(cmd Command) (Process, error) {
	if len(cmd.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	order, err := json.Marshal(guard.Order{Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env})
	if err != nil {
		return nil, err
	}
	proc, err := guard.Self(guard.Name)
	if err != nil {
		return nil, err
	}
	proc.Stdout, proc.Stderr, proc.WaitDelay = cmd.Output, cmd.Output, outputGrace
	line, reply, err := guard.Launch(proc, order)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Argv[0], err)
	}
	p := &process{guard: proc, group: reply.Pid, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		err := proc.Wait()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.ended = true
		_ = line.Close()
		if proc.ProcessState == nil {
			p.err = err
			return
		}
		p.code = guard.ExitCode(proc.ProcessState.Sys().(syscall.WaitStatus))
	}()
	return p, nil
}

type process struct {
	guard *exec.Cmd
	group int
	done  chan struct{}

	mu    sync.Mutex
	ended bool
	code  int
	err   error
}

// Signal does nothing to a process that has ended.
func (p *process) Signal(sig os.Signal) error {
	number, ok := sig.(syscall.Signal)
	if !ok {
		return fmt.Errorf("unknown signal %v", sig)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return nil
	}
	return guard.Signal(p.guard.Process.Pid, p.group, number)
}

func (p *process) Wait() (int, error) {
	<-p.done
	return p.code, p.err
}
