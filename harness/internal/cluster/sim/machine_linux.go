package sim

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

const namespaceCure = "allow them (sysctl user.max_user_namespaces above 0; on Ubuntu, " +
	"kernel.apparmor_restrict_unprivileged_userns=0; in a container, run it privileged), or use --backend kind"

// isolations are the ways to give a process namespaces in which it is root,
// best first. Real root keeps every ID, and so its access to others' files.
func isolations() []func(*exec.Cmd) {
	mapped := func(users, groups []syscall.SysProcIDMap) func(*exec.Cmd) {
		return func(cmd *exec.Cmd) {
			cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET
			cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = users, groups
		}
	}
	own := mapped([]syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}})
	if os.Geteuid() != 0 {
		return []func(*exec.Cmd){own}
	}
	return []func(*exec.Cmd){mapped(everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")), own}
}

func everyID(path string) []syscall.SysProcIDMap {
	text, _ := os.ReadFile(path)
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// memory is how many bytes the machine, or our container, has.
func memory() uint64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info)                         // it fails only on a bad pointer
	total := uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // Totalram has 32 bits on some systems
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total
}
