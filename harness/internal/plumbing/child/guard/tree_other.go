//go:build !linux

package guard

import (
	"errors"
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// Tied puts a child in a process group of its own.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func adoptOrphans() {}

// Signal sends sig to a process group. Only Linux can find those that left it.
func Signal(_, group int, sig syscall.Signal) error {
	if err := syscall.Kill(-group, sig); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func killAll(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
