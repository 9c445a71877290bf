package container

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child/guard"
)

const initName = "seatrial-container"

func init() {
	if len(os.Args) > 0 && os.Args[0] == initName {
		os.Exit(runInit())
	}
}

// runInit is process 1 of a container. When it ends, the kernel kills the rest.
func runInit() int {
	var spec Spec
	line, err := guard.Accept(&spec)
	if err != nil {
		return 1
	}
	cmd, err := spec.prepare()
	if err != nil {
		guard.Refuse(line, err)
		return 1
	}
	return guard.Supervise(cmd, line, func(int) {
		_ = syscall.Kill(-1, syscall.SIGKILL) // all in this PID namespace
	})
}

func (s Spec) prepare() (*exec.Cmd, error) {
	if os.Getpid() != 1 {
		return nil, os.ErrPermission
	}
	if err := syscall.Sethostname([]byte(s.Hostname)); err != nil {
		return nil, os.NewSyscallError("sethostname", err)
	}
	if err := s.buildRoot(); err != nil {
		return nil, err
	}
	return s.Command.resolve()
}
