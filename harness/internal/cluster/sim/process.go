package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// process is a local operator, which the cluster's process has started.
type process struct {
	cluster *simCluster
	id      int
	drained chan struct{}
}

func (c *simCluster) Start(ctx context.Context, cmd child.Command) (child.Process, error) {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p := &process{cluster: c, drained: make(chan struct{})}
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(cmp.Or(cmd.Output, io.Discard), reader)
		_ = reader.Close()
	}()

	c.filesMu.Lock()
	defer c.filesMu.Unlock()
	// Programs expect their output to block.
	if err := cmp.Or(syscall.SetNonblock(int(writer.Fd()), false), host.SendFile(c.files, writer)); err != nil {
		return nil, err
	}
	if p.id, err = call[int](context.WithoutCancel(ctx), c, "Start", host.Command{Argv: cmd.Argv, Env: cmd.Env, Dir: dir}); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) Signal(sig os.Signal) error {
	number, ok := sig.(syscall.Signal)
	if !ok {
		return fmt.Errorf("unknown signal %v", sig)
	}
	err := p.cluster.tell(context.Background(), "Signal", host.Signal{Process: p.id, Signal: number})
	if p.cluster.ended.Load() {
		return nil // the process has ended with the cluster
	}
	return err
}

func (p *process) Wait() (int, error) {
	code, err := call[int](context.Background(), p.cluster, "Wait", p.id)
	<-p.drained
	if err != nil && p.cluster.ended.Load() {
		return 128 + int(syscall.SIGKILL), nil
	}
	return code, err
}
