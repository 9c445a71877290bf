// Package steer starts a process whose connections the harness sends elsewhere,
// or refuses, and that finds a folder where there is none. It stands in for
// namespaces where the user cannot have them. It is no sandbox: a process
// that tries to can get around it.
package steer

import "net/netip"

// Rules are what a process and its descendants are steered by.
type Rules struct {
	Route Route
	// Folder, if set, is what they find at Path, which has at least 32 bytes.
	Folder, Path string
}

// Call is a process's wish to reach an IP address.
type Call struct {
	To netip.AddrPort
	// Datagram is true of UDP, and false of TCP.
	Datagram bool
}

// Route returns where a call goes: its own address, a port of IPv4's loopback,
// or nowhere, which is the zero value. It must not block.
type Route func(Call) netip.AddrPort

// IsLookup reports whether the call is for a name server, which passes questions
// on even if it is on loopback.
func (c Call) IsLookup() bool { return c.To.Port() == 53 }

// IsLocal reports whether nothing leaves this machine for the call.
func (c Call) IsLocal() bool {
	return !c.IsLookup() && (c.To.Addr().IsLoopback() || c.To.Addr().IsUnspecified())
}
