package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child/guard"
)

// Container is a running container.
type Container struct {
	init *exec.Cmd
	line *os.File
}

// Start runs a container in the calling thread's network namespace. It dies
// with this process.
func Start(spec Spec, output io.Writer) (*Container, error) {
	order, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	cmd, err := guard.Self(initName)
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS
	cmd.Stdout, cmd.Stderr = output, output
	line, _, err := guard.Launch(cmd, order)
	if err != nil {
		return nil, err
	}
	return &Container{init: cmd, line: line}, nil
}

// Wait returns the program's exit code, once all its output is written.
func (c *Container) Wait() int {
	_ = c.init.Wait() // the state tells
	_ = c.line.Close()
	return guard.ExitCode(c.init.ProcessState.Sys().(syscall.WaitStatus))
}

// Terminate sends SIGTERM to the program.
func (c *Container) Terminate() { _ = c.init.Process.Signal(syscall.SIGTERM) }

// Kill kills every process.
func (c *Container) Kill() { _ = c.init.Process.Kill() }

// Freeze stops every process, or lets them go on. Process 1 is spared, so that
// it can still end the container.
func (c *Container) Freeze(frozen bool) {
	sig := syscall.SIGCONT
	if frozen {
		sig = syscall.SIGSTOP
	}
	_ = guard.Signal(c.init.Process.Pid, 0, sig) // without a group it cannot fail
}

// Exec runs another command in the container, and returns its exit code.
func (c *Container) Exec(ctx context.Context, command Command, streams Streams) (int, error) {
	var cmd *exec.Cmd
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread cannot come back, so it ends
		err := c.enter()
		if err == nil {
			cmd, err = command.start(streams)
		}
		started <- err
	}()
	if err := <-started; err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return guard.ExitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)), ctx.Err()
}

func (c *Container) enter() error {
	pidfd, err := unix.PidfdOpen(c.init.Process.Pid, 0)
	if err != nil {
		return errors.New("the container is not running")
	}
	defer unix.Close(pidfd) //nolint:errcheck // nothing is written
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	return os.NewSyscallError("setns", unix.Setns(pidfd, unix.CLONE_NEWNS|unix.CLONE_NEWPID|unix.CLONE_NEWUTS|unix.CLONE_NEWNET))
}

func (c Command) start(streams Streams) (*exec.Cmd, error) {
	cmd, err := c.resolve()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = streams.Out, streams.Err, time.Second
	if streams.In == nil {
		return cmd, cmd.Start()
	}
	// As cmd.Stdin, an input that stays open would hold up Wait.
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(in, streams.In)
		_ = in.Close()
	}()
	return cmd, cmd.Start()
}

// resolve must be called where the container's mounts are seen.
func (c Command) resolve() (*exec.Cmd, error) {
	cmd := &exec.Cmd{Path: c.Path, Args: c.Argv, Env: c.Env, Dir: c.Dir}
	if strings.Contains(c.Path, "/") {
		return cmd, nil
	}
	var search string
	for _, variable := range c.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			search = value
		}
	}
	for _, dir := range filepath.SplitList(search) {
		if path, err := exec.LookPath(filepath.Join("/", dir, c.Path)); err == nil {
			cmd.Path = path
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("exec: %q: %w", c.Path, exec.ErrNotFound)
}
