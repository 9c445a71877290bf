//go:build !linux

package host

import (
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// The profiles are for macOS, which looks names up through a daemon's socket.
const (
	noDatagrams = `(version 1) (allow default) (deny network-outbound (remote udp "*:*"))`
	noNetwork   = noDatagrams + ` (deny network-outbound (remote tcp "*:*")) (allow network-outbound (remote tcp "localhost:*"))` +
		` (deny network-outbound (literal "/private/var/run/mDNSResponder"))`
)

// startOnHost is for the host's own network. There TCP cannot reach a pod's
// address, but a datagram for it would be sent.
func (h *Host) startOnHost(command child.Command, _ steer.Rules) (child.Process, error) {
	profile := noDatagrams
	if h.offline {
		profile = noNetwork
	}
	command.Argv = append([]string{"/usr/bin/sandbox-exec", "-p", profile}, command.Argv...)
	return child.Start(command)
}
