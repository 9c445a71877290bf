package sim

import (
	"os/exec"

	"golang.org/x/sys/unix"
)

const namespaceCure = "use --backend kind, or run seatrial in a Linux virtual machine"

func isolations() []func(*exec.Cmd) { return nil }

// memory is how many bytes the machine has.
func memory() uint64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return total
}
