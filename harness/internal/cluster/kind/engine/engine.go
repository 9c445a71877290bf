// Package engine drives Docker or Podman through its command line, as kind does.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// answerWithin is how long an engine may take to say that it is there.
const answerWithin = 20 * time.Second

// Engine is the name of a container engine's command.
type Engine string

// The engines, in order of preference.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// ErrNone is the error of a machine where no engine answers.
var ErrNone = errors.New("no container engine answers")

// Find returns the first engine that answers. kind's own variable
// KIND_EXPERIMENTAL_PROVIDER, passed as preferred, narrows the choice to one.
func Find(ctx context.Context, preferred string) (Engine, error) {
	candidates := []Engine{Docker, Podman}
	if e := Engine(preferred); e == Docker || e == Podman {
		candidates = []Engine{e}
	}
	var causes []string
	for _, e := range candidates {
		err := e.answers(ctx)
		if err == nil {
			return e, nil
		} else if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		causes = append(causes, err.Error())
	}
	return "", fmt.Errorf("%w; install or start Docker or Podman (%s)", ErrNone, strings.Join(causes, "; "))
}

func (e Engine) answers(ctx context.Context) error {
	if _, err := exec.LookPath(string(e)); err != nil {
		return fmt.Errorf("%s is not installed", e)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerWithin, fmt.Errorf("no answer in %s", answerWithin))
	defer cancel()
	if version, _ := e.Run(ctx, "--version"); e == Docker && strings.HasPrefix(version, "podman") {
		return errors.New("docker is Podman by another name")
	}
	_, err := e.Run(ctx, "ps", "--quiet")
	return err
}

// Run runs one of the engine's commands, and returns its output, trimmed.
func (e Engine) Run(ctx context.Context, args ...string) (string, error) {
	return e.Feed(ctx, nil, args...)
}

// Feed is Run for a command that reads input.
func (e Engine) Feed(ctx context.Context, input io.Reader, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = input, &complaint, time.Second
	// A second Ctrl-C at the terminal must not cut short a removal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	output, err := cmd.Output()
	switch {
	case err == nil:
		return string(bytes.TrimSpace(output)), nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case complaint.Len() > 0:
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return "", fmt.Errorf("%s %s: %w", e, args[0], err)
}

// List is Run for a command that prints names.
func (e Engine) List(ctx context.Context, args ...string) ([]string, error) {
	output, err := e.Run(ctx, args...)
	return strings.Fields(output), err
}

// HasImage reports whether the engine holds an image.
func (e Engine) HasImage(ctx context.Context, image string) bool {
	_, err := e.Run(ctx, "image", "inspect", "--format", "{{.Id}}", image)
	return err == nil
}

// Remove kills and removes containers, with their anonymous volumes.
func (e Engine) Remove(ctx context.Context, containers ...string) error {
	args := []string{"rm", "--force", "--volumes"}
	if e == Podman {
		args = append(args, "--time=0")
	}
	_, err := e.Run(ctx, append(args, containers...)...)
	return err
}

// mtuOption is lowered on Docker's default network by users behind a VPN.
const mtuOption = "com.docker.network.driver.mtu"

// CreateNetwork makes a bridge network.
func (e Engine) CreateNetwork(ctx context.Context, name string) error {
	args := []string{"network", "create"}
	if e == Podman {
		args = append(args, "--disable-dns") // nodes find each other in their hosts files
	} else if mtu, _ := e.Run(ctx, "network", "inspect", "bridge", "--format", `{{index .Options "`+mtuOption+`"}}`); mtu != "" {
		args = append(args, "--opt", mtuOption+"="+mtu)
	}
	_, err := e.Run(ctx, append(args, name)...)
	return err
}
