package steer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"
)

// errProceed lets the kernel make the call as it is.
var errProceed = errors.New("proceed")

// resolverSocket matches the daemons that look names up for the C library.
// Without them it asks a name server, which Route sees.
var resolverSocket = regexp.MustCompile(`/run/(systemd/resolve|nscd|avahi-daemon)/`)

func (s *supervisor) answer(r request) response {
	err := errProceed
	if _, aboutFile := pathCalls[r.call]; aboutFile {
		r.movePath(s.Path, s.folder)
	} else {
		err = r.steer(s.Route)
	}
	if errors.Is(err, errProceed) {
		return response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	}
	errno, known := errors.AsType[unix.Errno](err)
	if err != nil && !known {
		errno = unix.EIO
	}
	return response{id: r.id, errno: -int32(errno)}
}

// steer returns the result of the call, or errProceed.
func (r request) steer(route Route) error {
	address, err := r.address()
	if err != nil {
		return err
	}
	to, isIP := parse(address)
	switch {
	case !isIP && resolverSocket.Match(address):
		return unix.ENOENT
	case !isIP:
		return errProceed
	}
	// Docker's default profile denies a copy, which only a detour cannot do without.
	socket, denied := r.socket()
	call := Call{To: to}
	if denied == nil {
		defer unix.Close(socket) //nolint:errcheck // it is a copy
		kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE)
		call.Datagram = kind != unix.SOCK_STREAM
	}
	switch routed := route(call); {
	case routed == to:
		return errProceed
	case !routed.IsValid() || r.call != unix.SYS_CONNECT:
		return unix.ENETUNREACH
	case denied != nil:
		return denied
	default:
		return connect(socket, routed)
	}
}

// address returns the call's struct sockaddr, or nothing.
func (r request) address() ([]byte, error) {
	at, size := r.args[1], r.args[2]
	switch r.call {
	case unix.SYS_SENDTO:
		at, size = r.args[4], r.args[5]
	case unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		header, err := r.read(r.args[1], 12)
		if err != nil {
			return nil, err
		}
		at, size = binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[8:]))
	}
	return r.read(at, min(size, unix.SizeofSockaddrAny))
}

func (r request) read(at, size uint64) ([]byte, error) {
	if at == 0 || size == 0 {
		return nil, errProceed
	}
	data := make([]byte, size)
	_, err := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{{Base: &data[0], Len: size}}, []unix.RemoteIovec{{Base: uintptr(at), Len: int(size)}}, 0)
	return data, err
}

func parse(address []byte) (to netip.AddrPort, isIP bool) {
	var ip netip.Addr
	switch {
	case len(address) >= 8 && binary.NativeEndian.Uint16(address) == unix.AF_INET:
		ip = netip.AddrFrom4([4]byte(address[4:8]))
	case len(address) >= 24 && binary.NativeEndian.Uint16(address) == unix.AF_INET6:
		ip = netip.AddrFrom16([16]byte(address[8:24])).Unmap()
	default:
		return to, false
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:])), true
}

var processOfThread = regexp.MustCompile(`(?m)^Tgid:\s*(\d+)`)

// socket returns a copy of the one that the call is about.
func (r request) socket() (int, error) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.thread))
	found := processOfThread.FindSubmatch(status)
	if found == nil {
		return 0, unix.ESRCH
	}
	pid, _ := strconv.Atoi(string(found[1]))
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process) //nolint:errcheck // nothing is written
	return unix.PidfdGetfd(process, int(r.args[0]), 0)
}

func connect(socket int, to netip.AddrPort) error {
	var address unix.Sockaddr = &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	if family, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN); family == unix.AF_INET6 {
		address = &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())}
	}
	// A call that a signal has interrupted comes again, and must not see its own first try.
	switch err := unix.Connect(socket, address); {
	case errors.Is(err, unix.EISCONN):
		return nil
	case errors.Is(err, unix.EALREADY):
		return unix.EINPROGRESS
	default:
		return err
	}
}
