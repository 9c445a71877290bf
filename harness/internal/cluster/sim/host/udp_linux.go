package host

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// startWithoutUDP is for a kernel that allows no steering. TCP cannot reach a pod's
// address, but a datagram for it would be sent, and so would a DNS query for a
// Service. The process inherits the filter from the thread that starts it.
func startWithoutUDP(command child.Command) (process child.Process, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good: a filter cannot be taken off
		if err = forbidDatagrams(); err == nil {
			process, err = child.Start(command)
		}
	}()
	<-done
	return process, err
}

// forbidDatagrams makes socket(2) fail for any IP socket but a stream.
func forbidDatagrams() error {
	const (
		load, mask, equal, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_ALU | unix.BPF_AND, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
		// Offsets in struct seccomp_data, on a little-endian machine.
		call, family, kind = 0, 16, 24
	)
	filter := []unix.SockFilter{
		{Code: load, K: call},
		{Code: equal, K: unix.SYS_SOCKET, Jf: 7},
		{Code: load, K: family},
		{Code: equal, K: unix.AF_INET, Jt: 1},
		{Code: equal, K: unix.AF_INET6, Jf: 4},
		{Code: load, K: kind},
		{Code: mask, K: 0xf},
		{Code: equal, K: unix.SOCK_STREAM, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
