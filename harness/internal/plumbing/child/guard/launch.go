package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Reply is the answer to an order.
type Reply struct {
	Pid   int
	Error string
}

// Self returns a command that runs this program again, under name, in a session
// of its own.
func Self(name string) (*exec.Cmd, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: []string{name}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, nil
}

// Launch starts cmd, sends it a JSON order and waits for the reply. The process
// takes the closing of the returned line for the end of its launcher.
func Launch(cmd *exec.Cmd, order []byte) (*os.File, Reply, error) {
	line, theirs, err := SocketPair()
	if err != nil {
		return nil, Reply{}, err
	}
	cmd.ExtraFiles = []*os.File{theirs}
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		_ = line.Close()
		return nil, Reply{}, err
	}
	var reply Reply
	if _, err = line.Write(order); err == nil {
		err = json.NewDecoder(line).Decode(&reply)
	}
	if err != nil {
		err = fmt.Errorf("%s did not answer: %w", cmd.Args[0], err)
	} else if reply.Error != "" {
		err = errors.New(reply.Error)
	}
	if err != nil {
		_ = line.Close()
		_ = cmd.Wait()
		return nil, Reply{}, err
	}
	return line, reply, nil
}

// SocketPair returns two connected sockets that no child inherits by accident.
func SocketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
