package engine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	// maxFiles is what Podman asks for by default.
	maxFiles = 1 << 20
	// maxProcesses is the usual least pid_max, to which Podman lowers its own limit.
	maxProcesses = 1 << 15
)

// Prepare lets a Podman that root has just installed run nodes on a machine
// that is itself confined, as CI machines are. It makes kind's mount point
// /lib/modules, as Docker would. If Podman has no configuration, it points this
// process at one in dir that stays within the machine's limits.
func (e Engine) Prepare(dir string) error {
	if e != Podman || os.Geteuid() != 0 {
		return nil
	}
	if err := os.MkdirAll("/lib/modules", 0o755); err != nil {
		return fmt.Errorf("kind needs the folder /lib/modules: %w", err)
	}
	own, _ := filepath.Glob("/etc/containers/containers.conf*")
	if len(own) > 0 || os.Getenv("CONTAINERS_CONF") != "" || mayRaiseLimits() {
		return nil
	}
	var files, processes unix.Rlimit
	if err := errors.Join(unix.Getrlimit(unix.RLIMIT_NOFILE, &files), unix.Getrlimit(unix.RLIMIT_NPROC, &processes)); err != nil {
		return err
	}
	config := fmt.Sprintf("[containers]\ndefault_ulimits = [\"nofile=%d:%[1]d\", \"nproc=%d:%[2]d\"]\n",
		min(files.Max, maxFiles), min(processes.Max, maxProcesses))
	if _, err := exec.LookPath("runc"); err == nil {
		config += "[engine]\nruntime = \"runc\"\n" // crun refuses hybrid cgroups
	}

	// Another seatrial's Podman may be reading it.
	path := filepath.Join(dir, "containers.conf")
	if err := renameio.WriteFile(path, []byte(config), 0o644); err != nil {
		return err
	}
	return os.Setenv("CONTAINERS_CONF", path)
}

func mayRaiseLimits() bool {
	held, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_SYS_RESOURCE, 0, 0, 0)
	return err != nil || held == 1
}
