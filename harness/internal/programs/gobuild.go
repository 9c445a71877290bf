package programs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const progressEvery = 15 * time.Second

// GoBuild is one call of go build, without cgo.
type GoBuild struct {
	// Title is what progress calls the program.
	Title    string
	Dir      string
	OS, Arch string
	Args     []string
	// Env is added to the user's environment.
	Env []string
}

// Run logs progress while the build lasts. Its error holds what the compiler said.
func (b GoBuild) Run(ctx context.Context, log *slog.Logger) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build", "-v"}, b.Args...)...)
	cmd.Dir = b.Dir
	cmd.Env = append(append(os.Environ(), "PWD="+b.Dir, "CGO_ENABLED=0", "GOOS="+b.OS, "GOARCH="+b.Arch), b.Env...)
	// The compiler and the linker are children of go, and must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("it needs Go (https://go.dev/dl): %w", err)
	} else if err != nil {
		return err
	}

	var downloaded, compiled atomic.Int64
	defer Progress(log, func() string {
		return fmt.Sprintf("building %s: %d modules downloaded, %d packages compiled", b.Title, downloaded.Load(), compiled.Load())
	})()
	var complaints []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "go: downloading "):
			downloaded.Add(1)
		case !strings.Contains(line, " "):
			compiled.Add(1)
		default:
			complaints = append(complaints, line)
		}
	}
	if err := cmd.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, strings.Join(complaints, "\n"))
	}
	return nil
}

// Progress logs a status now and then, with the time taken, until stop is called.
func Progress(log *slog.Logger, status func() string) (stop func()) {
	start, ticker, done := time.Now(), time.NewTicker(progressEvery), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				log.Info(fmt.Sprintf("%s (%s)", status(), time.Since(start).Round(time.Second)))
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
