package steer

import (
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// Check returns why Start cannot work here, or nil.
var Check = sync.OnceValue(func() error {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); string(scope) >= "2" {
		return errors.New("ptrace_scope forbids reading a child's memory")
	}
	return intercepted(nil, unix.Close)
})

// Start is child.Start for a process that is steered.
func Start(command child.Command, rules Rules) (process child.Process, err error) {
	s := supervisor{Rules: rules}
	calls := []int32{unix.SYS_CONNECT, unix.SYS_SENDMSG, unix.SYS_SENDMMSG}
	if rules.Folder != "" {
		if s.folder, err = os.Open(rules.Folder); err != nil {
			return nil, err
		}
		calls = slices.AppendSeq(calls, maps.Keys(pathCalls))
	}
	err = intercepted(calls, func(listener int) error {
		// The listener must be served first: this thread's own calls are held too.
		s.listener = listener
		go s.serve()
		process, err = child.Start(command)
		return err
	})
	go func() {
		if err == nil {
			_, _ = process.Wait()
		}
		s.ended.Store(true)
	}()
	return process, err
}

// intercepted calls do on a thread that, like its children, waits in each of
// calls for an answer through the listener. So it does in a sendto that names an address.
func intercepted(calls []int32, do func(listener int) error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: a filter cannot be taken off
		listener, err := installFilter(calls)
		if err != nil {
			result <- os.NewSyscallError("seccomp", err)
			return
		}
		result <- do(listener)
	}()
	return <-result
}

func installFilter(calls []int32) (listener int, err error) {
	const load, equal, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	// Offsets in struct seccomp_data, on a little-endian machine.
	const number, lastArgument = 0, 56
	ask := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{{Code: load, K: number}}
	for _, call := range calls {
		filter = append(filter, unix.SockFilter{Code: equal, K: uint32(call), Jf: 1}, ask)
	}
	filter = append(filter,
		unix.SockFilter{Code: equal, K: unix.SYS_SENDTO, Jf: 3},
		unix.SockFilter{Code: load, K: lastArgument}, // the length of its address
		unix.SockFilter{Code: equal, K: 0, Jt: 1},
		ask,
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// request and response are struct seccomp_notif and struct seccomp_notif_resp.
type (
	request struct {
		id     uint64
		thread uint32
		_      uint32 // flags
		call   int32
		_      uint32 // the architecture
		_      uint64 // the instruction pointer
		args   [6]uint64
	}
	response struct {
		id    uint64
		_     int64 // the call's value
		errno int32
		flags uint32
	}
)

// supervisor answers the calls of one process and its descendants.
type supervisor struct {
	Rules

	folder   *os.File
	listener int
	ended    atomic.Bool
}

func (s *supervisor) serve() {
	defer func() { _, _ = unix.Close(s.listener), s.folder.Close() }()
	for !s.ended.Load() {
		waiting := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(waiting, 500); waiting[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var r request
		if waiting[0].Revents&unix.POLLIN != 0 && ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r) == nil {
			reply := s.answer(r)
			_ = ioctl(s.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // a signal may have ended the call
		}
	}
}

func ioctl[T request | response](fd int, operation uintptr, argument *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), operation, uintptr(unsafe.Pointer(argument))); errno != 0 {
		return errno
	}
	return nil
}
