// Package wire is what the harness and the agent say to each other.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"
)

// Every node has a relay. The other ports are the control-plane node's.
const (
	RelayPort    = 17070
	RegistryPort = 17071
	StubPort     = 17072
)

// Paths on every node.
const (
	// Shared is a folder that all nodes of a cluster share.
	Shared    = "/seatrial"
	Agent     = Shared + "/seatrial-agent"
	TokenFile = Shared + "/relay-token"
	// AddressFile holds the control-plane node's IP address.
	AddressFile = Shared + "/control-plane"
	// Machine has the folders of the harness's machine that images borrow.
	Machine = "/machine"
	// Runc is the real runc, once the agent has taken its name.
	Runc = "/kind/runc"
)

// StubCall opens a connection from a stub container to the harness.
type StubCall struct {
	Namespace, Pod, Container string
	// Port is where a client connected, whose bytes follow. If it is 0, the call
	// is about the command Argv, and a StubReply answers it.
	Port int
	Argv []string
	// Main says that Argv is the container's own command.
	Main bool
}

// StubReply tells a stub's command what to do.
type StubReply struct {
	// Stay is set if it must listen on Ports until it is stopped, or For has passed.
	Stay   bool
	For    time.Duration
	Ports  []int
	Output string
	Exit   int
}

const maxMessage = 4 << 20

// Send writes one message.
func Send[T any](w io.Writer, message T) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// Receive reads one message, and not a byte beyond it.
func Receive[T any](r io.Reader) (message T, err error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return message, err
	}
	if size > maxMessage {
		return message, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxMessage)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return message, err
	}
	err = json.Unmarshal(body, &message)
	return message, err
}

// Splice copies both ways until both have ended, and closes the connections.
func Splice(a, b net.Conn) {
	done := make(chan struct{})
	go func() {
		pour(a, b)
		close(done)
	}()
	pour(b, a)
	<-done
	_, _ = a.Close(), b.Close()
}

func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_, _ = to.Close(), from.Close()
}
