// Package host is the process that holds one simulated cluster: a copy of the
// running program, in namespaces of its own where the machine allows them.
//
// The harness calls the methods of Host over a socket, with net/rpc. Files
// travel over a second socket. When the first closes, for whatever reason, the
// process ends the cluster and removes its folder.
package host

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Name is the process's argv[0].
const Name = "seatrial-sim"

// The files that the process inherits, in the order of exec.Cmd.ExtraFiles.
const (
	fdCalls = 3 + iota
	fdFiles
	// fdFront is a listener on the machine's loopback, for the API server.
	fdFront
	// fdLock is the cluster's folder, locked for as long as the cluster lives.
	fdLock
)

// Order describes the cluster to start.
type Order struct {
	CacheDir string
	LogDir   string
	Programs map[string]string
	// Minor is the programs' version of Kubernetes, such as 24.
	Minor  int
	Nodes  []scenario.NodePool
	Images cluster.Images
	// Processors is the cluster's share of the machine.
	Processors int
	// Lasting means that it is for many runs.
	Lasting bool
	CRDs    controlplane.CRDs
	// NoNamespaces is empty if the process has its own. Or it is the cause and the cure.
	NoNamespaces string
	// Offline then keeps local processes from the machine's network.
	Offline bool
	// Probe asks only whether the namespaces can be used.
	Probe bool
}

// Started describes a cluster that is ready.
type Started struct {
	Credentials controlplane.Credentials
	// Refused is set instead if the machine does not let the namespaces be used.
	Refused string
}

// Breakage is why a cluster failed.
type Breakage struct {
	Message string
	// Unsupported is set if it was asked for what it cannot do.
	Unsupported *cluster.UnsupportedError
}

// Command is a child.Command, whose output is sent as a file.
type Command struct {
	Argv, Env []string
	Dir       string
}

// Signal is a signal for a process that Start has numbered.
type Signal struct {
	Process int
	Signal  syscall.Signal
}

// Containers are some of a pod's, or all.
type Containers struct {
	Pod   types.UID
	Names []string
}

// Link is a cluster.Link by addresses.
type Link struct {
	From, To []netip.Addr
	Percent  float64
}

// None is the argument or the result of a call that has none.
type None bool

// SendFile passes a copy of file to the other end of conn.
func SendFile(conn *net.UnixConn, file syscall.Conn) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) {
		_, _, err = conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(fd)), nil)
	})
	return errors.Join(controlErr, err)
}

// ReceiveFile returns the next file that SendFile has passed.
func ReceiveFile(conn *net.UnixConn) (*os.File, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(errors.New("no file arrived"), err)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "received"), nil
}

// Connect turns a socket into a connection, and closes the file.
func Connect(socket *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(socket)
	if err = errors.Join(err, socket.Close()); err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
