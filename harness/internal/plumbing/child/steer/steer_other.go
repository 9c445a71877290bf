//go:build !linux

package steer

import (
	"errors"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// Check returns why Start cannot work here.
func Check() error { return errors.New("only Linux can steer a process") }

// Start fails.
func Start(child.Command, Rules) (child.Process, error) { return nil, Check() }
