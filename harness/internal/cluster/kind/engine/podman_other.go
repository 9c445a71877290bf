//go:build !linux

package engine

// Prepare has nothing to do where the engine runs in a virtual machine.
func (e Engine) Prepare(string) error { return nil }
