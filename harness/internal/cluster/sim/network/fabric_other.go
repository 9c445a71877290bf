//go:build !linux

package network

import (
	"errors"
)

// Namespace is a network namespace, which only Linux has.
type Namespace struct{}

// Isolate fails.
func Isolate() (*Network, error) { return nil, errors.ErrUnsupported }

// Do fails.
func (*Namespace) Do(func() error) error { return errors.ErrUnsupported }

func (*Attachment) connect(bool) error { return errors.ErrUnsupported }

func (*Attachment) disconnect() {}

func (*Namespace) drop([]flow, float64) (func() error, error) { return nil, errors.ErrUnsupported }
