package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"os"
	"os/signal"
	"syscall"
)

// The program may be a user's test binary, whose main we do not own.
func init() {
	if len(os.Args) == 0 || os.Args[0] != Name {
		return
	}
	// A goroutine of its own leaves the main thread, which cannot change
	// namespaces unseen, locked here.
	go func() {
		if err := run(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}()
	select {}
}

func run() error {
	syscall.CloseOnExec(fdLock)
	calls, callsErr := Connect(os.NewFile(fdCalls, "calls"))
	files, filesErr := Connect(os.NewFile(fdFiles, "files"))
	socket := os.NewFile(fdFront, "front")
	front, frontErr := net.FileListener(socket)
	if err := errors.Join(callsErr, filesErr, frontErr, socket.Close()); err != nil {
		return err
	}
	// The working directory is the cluster's folder.
	dir, err := syscall.Getwd()
	if err != nil {
		return err
	}

	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithCancel(signalled)
	defer cancel()
	h := &Host{ctx: ctx, dir: dir, files: files, front: front}
	h.health, h.fail = context.WithCancelCause(ctx)
	server := rpc.NewServer()
	if err := server.Register(h); err != nil {
		return err
	}
	go server.ServeConn(lifeline{calls, func() {
		if !h.kept.Load() {
			cancel()
		}
	}})
	<-ctx.Done()
	h.stop()
	return os.RemoveAll(dir)
}

// lifeline tells when the harness has gone, without waiting for calls to return.
type lifeline struct {
	io.ReadWriteCloser

	cut func()
}

func (l lifeline) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	if err != nil {
		l.cut()
	}
	return n, err
}
