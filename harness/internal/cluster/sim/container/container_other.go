//go:build !linux

package container

import (
	"context"
	"errors"
	"io"
)

// Container is a running container, which only Linux has.
type Container struct{}

// Start fails.
func Start(Spec, io.Writer) (*Container, error) { return nil, errors.ErrUnsupported }

// Wait is never reached.
func (*Container) Wait() int { return 0 }

// Terminate is never reached.
func (*Container) Terminate() {}

// Kill is never reached.
func (*Container) Kill() {}

// Freeze is never reached.
func (*Container) Freeze(bool) {}

// Exec is never reached.
func (*Container) Exec(context.Context, Command, Streams) (int, error) {
	return 0, errors.ErrUnsupported
}

// Replace fails.
func Replace(_, _, _ string) error { return errors.ErrUnsupported }
