package guard

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable still works when the file was replaced or removed.
func executable() (string, error) { return "/proc/self/exe", nil }

// Tied puts a child in a process group of its own, and has the kernel kill it
// when the thread that started it ends.
func Tied() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// adoptOrphans keeps a process that detaches itself among our descendants.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Signal sends sig, once each, to a process group and to the descendants of
// root that have left it. A group of 0 is none.
func Signal(root, group int, sig syscall.Signal) error {
	var err error
	if group != 0 {
		if err = syscall.Kill(-group, sig); errors.Is(err, syscall.ESRCH) {
			err = nil
		}
	}
	for _, p := range descendants(root) {
		if p.group != group {
			_ = syscall.Kill(p.pid, sig) // it may have ended since
		}
	}
	return err
}

// killAll goes on until it finds nothing new, since a process may fork meanwhile.
func killAll(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL)
	killed := map[int]bool{}
	for found := true; found; {
		found = false
		for _, p := range descendants(os.Getpid()) {
			if !killed[p.pid] {
				killed[p.pid], found = true, true
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			}
		}
	}
}

type process struct{ pid, group int }

func descendants(root int) []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		var state string
		var parent, group int
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group); err == nil {
			children[parent] = append(children[parent], process{pid, group})
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}
