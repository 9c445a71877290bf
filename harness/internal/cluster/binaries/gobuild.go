package binaries

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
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
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("that needs Go: %w", err)
	}
	output, sink := io.Pipe()
	process, err := child.Start(child.Command{
		Argv: append([]string{"go", "build", "-v"}, b.Args...), Dir: b.Dir, Output: sink,
		Env: slices.Concat(os.Environ(), []string{"PWD=" + b.Dir, "CGO_ENABLED=0", "GOOS=" + b.OS, "GOARCH=" + b.Arch}, b.Env),
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = process.Signal(os.Kill) })()
	go func() {
		_, _ = process.Wait()
		_ = sink.Close()
	}()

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
	_ = output.Close()
	code, err := process.Wait()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case code != 0:
		return fmt.Errorf("go build exited with %d:\n%s", code, strings.Join(complaints, "\n"))
	}
	return err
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
