// Package guard is the process that stands between the harness and a child.
//
// A guard is the running program, started again under another name. That may
// be a user's test binary, whose main we do not own, so the name is noticed
// during initialisation. This package imports next to nothing, and so is
// initialised before the costly ones.
package guard

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Name is a guard's argv[0].
const Name = "seatrial-guard"

func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		os.Exit(run())
	}
}

// Order is the command that a guard runs.
type Order struct {
	Argv, Env []string
	Dir       string
}

func run() int {
	var order Order
	line, err := Accept(&order)
	if err != nil {
		return 1
	}
	adoptOrphans()
	cmd := exec.Command(order.Argv[0], order.Argv[1:]...)
	cmd.Dir, cmd.Env = order.Dir, append([]string{}, order.Env...)
	return Supervise(cmd, line, killAll)
}

// Accept reads the order that Launch sent, and returns the line to the launcher.
func Accept(order any) (*os.File, error) {
	const fd = 3
	syscall.CloseOnExec(fd)
	line := os.NewFile(fd, "line")
	return line, json.NewDecoder(line).Decode(order)
}

// Refuse makes Launch fail with cause.
func Refuse(line *os.File, cause error) {
	_ = json.NewEncoder(line).Encode(Reply{Error: cause.Error()})
}

// Supervise starts cmd, answers Launch, passes on requests to stop, and returns
// cmd's exit code. It calls sweep when cmd or the launcher has ended.
func Supervise(cmd *exec.Cmd, line *os.File, sweep func(group int)) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = Tied()
	if err := cmd.Start(); err != nil {
		Refuse(line, err)
		return 1
	}
	pid := cmd.Process.Pid
	_ = json.NewEncoder(line).Encode(Reply{Pid: pid})
	go func() {
		_, _ = io.Copy(io.Discard, line)
		sweep(pid)
	}()
	go func() {
		for sig := range signals {
			_ = cmd.Process.Signal(sig)
		}
	}()

	code := 1
	for {
		var status syscall.WaitStatus
		reaped, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return code
		case reaped == pid:
			code = ExitCode(status)
			sweep(pid)
		}
	}
}

// ExitCode is the exit status, or 128 plus the signal that ended the process.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
