package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child/guard"
)

// environment trades memory for processor time: most garbage is made in the
// first second, while the heap is small and so is collected again and again.
// Where large CRDs make the heap large, memory is what runs short.
func (c Config) environment(name string) []string {
	env := []string{"GOGC=400", "GOMEMLIMIT=1GiB"}
	switch {
	case name == apiServer && c.CRDs.Size() > largeCRDs:
		env[0] = "GOGC=60"
	case c.Lasting:
		env[0] = "GOGC=150"
	}
	if c.Tunnel != "" {
		env = append(env, "HTTPS_PROXY="+c.Tunnel)
	}
	if c.Processors > 0 {
		env = append(env, fmt.Sprint("GOMAXPROCS=", c.Processors))
	}
	return env
}

// program is one running process of the control plane.
type program struct {
	process  *os.Process
	unwanted atomic.Bool
	done     chan struct{}
}

// launch starts a program, in place of any that had its name. The caller holds p.mu.
func (p *Plane) launch(name string) error {
	p.halt(name)
	if p.stopped {
		return errors.New("the cluster has been released")
	}
	logPath := filepath.Join(p.config.LogDir, name+".log")
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.config.Programs[name], p.config.flags(name)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.config.Dir, p.config.environment(name), log, log
	cmd.SysProcAttr = guard.Tied()

	running := &program{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the program is tied to this thread
		defer runtime.UnlockOSThread()
		defer close(running.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			p.await(name, cmd.Process.Pid, running, logPath)
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("start %s: %w", name, err)
	}
	running.process = cmd.Process
	p.running[name] = running
	return nil
}

// await reports a program that ends, or is stopped, other than by halt.
func (p *Plane) await(name string, pid int, running *program, logPath string) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err == nil && status.Stopped():
			p.config.Fail(fmt.Errorf("%s hangs: it was stopped by a signal", name))
		case running.unwanted.Load():
			return
		case status.Signaled():
			p.config.Fail(fmt.Errorf("%s was ended by a signal (%s), as when memory runs out; its log is %s", name, status.Signal(), logPath))
			return
		default:
			p.config.Fail(fmt.Errorf("%s exited with code %d; %s ends: %s", name, guard.ExitCode(status), logPath, lastLine(logPath)))
			return
		}
	}
}

// halt kills a program and waits for its end. The caller holds p.mu.
func (p *Plane) halt(names ...string) {
	for _, name := range names {
		if running := p.running[name]; running != nil {
			running.unwanted.Store(true)
			_ = running.process.Kill() // it may have ended already
		}
	}
	for _, name := range names {
		if running := p.running[name]; running != nil {
			<-running.done
			_ = running.process.Release()
			delete(p.running, name)
		}
	}
}

func lastLine(path string) []byte {
	log, _ := os.ReadFile(path)
	log = bytes.TrimSpace(log)
	return log[bytes.LastIndexByte(log, '\n')+1:]
}
