package network

import (
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

// Namespace is a network namespace.
type Namespace struct {
	file  *os.File
	links *netlink.Handle
}

// currentNamespace returns this thread's, with its loopback up.
func currentNamespace() (*Namespace, error) {
	file, err := os.Open(threadNamespace)
	if err != nil {
		return nil, err
	}
	links, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	ns := &Namespace{file: file, links: links}
	if err := links.LinkSetUp(loopback()); err != nil {
		ns.close()
		return nil, err
	}
	return ns, nil
}

func newNamespace() (ns *Namespace, err error) {
	err = visit(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() error {
		ns, err = currentNamespace()
		return err
	})
	return ns, err
}

// Do calls f on a thread in the namespace. Sockets and processes that f makes
// stay there.
func (ns *Namespace) Do(f func() error) error {
	return visit(func() error { return enter(ns.file) }, f)
}

func visit(leave, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(threadNamespace)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := leave(); err != nil {
		return os.NewSyscallError("enter a network namespace", err)
	}
	defer func() {
		if err := enter(home); err != nil {
			panic(err) // any goroutine might run on this thread next
		}
	}()
	return f()
}

func enter(namespace *os.File) error { return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET) }

func (ns *Namespace) close() {
	ns.links.Close()
	_ = ns.file.Close()
}

func loopback() netlink.Link {
	return &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1, Name: "lo"}}
}
