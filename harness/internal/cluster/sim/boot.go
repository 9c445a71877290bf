package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/guard"
)

// refusedError says that the machine does not allow namespaces.
type refusedError struct{ cause string }

func (e *refusedError) Error() string {
	return fmt.Sprintf("this machine does not allow user, mount and network namespaces (%s); %s", e.cause, namespaceCure)
}

// boot starts a cluster's process and waits until the cluster is ready.
func boot(ctx context.Context, order host.Order) (*simCluster, error) {
	folder, err := folders.New()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	c := &simCluster{dir: folder.Name(), noNamespaces: order.NoNamespaces, exited: make(chan struct{}), broken: make(chan error, 1)}
	if order.LogDir, err = filepath.Abs(cmp.Or(order.LogDir, c.dir)); err == nil {
		err = c.spawn(folder, order.LogDir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}

	started, err := call[host.Started](ctx, c, "Boot", order)
	if err == nil && started.Refused != "" {
		err = &refusedError{started.Refused}
	}
	if err == nil && !order.Probe {
		c.credentials = started.Credentials
		c.ca, err = started.Credentials.CA.TLS()
	}
	if err != nil {
		return nil, errors.Join(err, c.Release(context.WithoutCancel(ctx)))
	}
	go c.watch()
	return c, nil
}

func (c *simCluster) spawn(folder *os.File, logDir string) (err error) {
	// The process has its own copies of these once it runs.
	var theirs []*os.File
	defer func() {
		for _, file := range theirs {
			_ = file.Close()
		}
	}()
	var ours []*net.UnixConn
	defer func() {
		for _, conn := range ours {
			if err != nil {
				_ = conn.Close()
			}
		}
	}()
	for range 2 {
		near, far, err := guard.SocketPair()
		if err != nil {
			return err
		}
		theirs = append(theirs, far)
		conn, err := host.Connect(near)
		if err != nil {
			return err
		}
		ours = append(ours, conn)
	}
	front, err := c.listenOnLoopback()
	if err != nil {
		return err
	}
	theirs = append(theirs, front)
	if err := os.MkdirAll(logDir, 0o755); err != nil {
		return err
	}
	c.logPath = filepath.Join(logDir, "nodes.log")
	log, err := os.OpenFile(c.logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	theirs = append(theirs, log)

	cmd, err := start(c.noNamespaces == "", func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, log, log
		cmd.ExtraFiles = []*os.File{theirs[0], theirs[1], front, folder}
	})
	if err != nil {
		return err
	}
	c.process, c.calls, c.files = cmd.Process, rpc.NewClient(ours[0]), ours[1]
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // watch reports an end that nobody asked for
	}()
	return nil
}

func (c *simCluster) listenOnLoopback() (*os.File, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	c.address = listener.Addr().String()
	return listener.File()
}

// start runs the cluster's process, if isolated in each way that isolations
// offers until one is allowed.
func start(isolated bool, prepare func(*exec.Cmd)) (*exec.Cmd, error) {
	ways := []func(*exec.Cmd){func(*exec.Cmd) {}}
	if isolated {
		ways = isolations()
	}
	refusal := errors.New("only Linux has them")
	for _, isolate := range ways {
		cmd, err := guard.Self(host.Name)
		if err != nil {
			return nil, err
		}
		prepare(cmd)
		isolate(cmd)
		if refusal = cmd.Start(); refusal == nil || !isolated {
			return cmd, refusal
		}
	}
	return nil, &refusedError{cmp.Or(errors.Unwrap(refusal), refusal).Error()}
}
