//go:build !linux

package host

import "github.com/seatrial/seatrial/harness/internal/plumbing/child"

// startWithoutUDP is for the host's own network. There TCP cannot reach a pod's
// address, but a datagram for it would be sent. The profile is for macOS.
func startWithoutUDP(command child.Command) (child.Process, error) {
	const profile = `(version 1) (allow default) (deny network-outbound (remote udp "*:*"))`
	command.Argv = append([]string{"/usr/bin/sandbox-exec", "-p", profile}, command.Argv...)
	return child.Start(command)
}
