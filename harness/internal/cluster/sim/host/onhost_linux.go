package host

import (
	"fmt"
	"net/netip"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// startOnHost is for the host's own network, where nothing that is meant for a
// pod or a Service may be sent, nor a question about its name.
func (h *Host) startOnHost(command child.Command, rules steer.Rules) (child.Process, error) {
	switch refusal := steer.Check(); {
	case refusal == nil:
		rules.Route = h.route
		return steer.Start(command, rules)
	case h.offline:
		err := &cluster.UnsupportedError{Blocked: true, Reason: fmt.Sprintf(
			"offline, a local process must be kept from the machine's network, which fails here (%v); leave out --offline", refusal)}
		h.fail(err)
		return nil, err
	}
	return startWithoutUDP(command)
}

func (h *Host) route(call steer.Call) netip.AddrPort {
	if address := call.To.Addr(); h.network.Pods.Contains(address) || h.network.Services.Contains(address) {
		go h.kubelet.ReportUnreachable(address)
		return netip.AddrPort{}
	}
	if call.IsLookup() || h.offline && !call.IsLocal() {
		return netip.AddrPort{}
	}
	return call.To
}
