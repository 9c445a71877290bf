package steer

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// pathCalls are the system calls that open or look at a file, each with the
// position of its path.
var pathCalls = func() map[int32]int {
	calls := map[int32]int{unix.SYS_OPENAT: 1, unix.SYS_NEWFSTATAT: 1, unix.SYS_STATX: 1, unix.SYS_FACCESSAT: 1, unix.SYS_FACCESSAT2: 1}
	if runtime.GOARCH == "amd64" {
		const open, stat, lstat, access = 2, 4, 6, 21
		calls[open], calls[stat], calls[lstat], calls[access] = 0, 0, 0, 0
	}
	return calls
}()

// movePath overwrites the start of a path below from with a name of the same
// length for the open folder to. The kernel then makes the call as usual.
func (r request) movePath(from string, to *os.File) {
	at := r.args[pathCalls[r.call]]
	start, err := r.read(at, uint64(len(from)+1))
	if err != nil || string(start) != from+"/" && string(start) != from+"\x00" {
		return
	}
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", r.thread), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	name := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), to.Fd())
	_, _ = memory.WriteAt([]byte(name+strings.Repeat("/", len(from)-len(name))), int64(at)) // or else the file is missing
}
