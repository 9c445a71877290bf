package steer

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

const asCaller = "STEER_TEST_CALLER"

func TestMain(m *testing.M) {
	if os.Getenv(asCaller) == "" {
		os.Exit(m.Run())
	}
	if err := call(os.Args[1], os.Args[2]); err != nil {
		fmt.Print(err)
	}
}

func call(how, address string) error {
	if how == "tcp" {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	}
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err == nil && how == "sendto" {
		_, err = socket.WriteToUDPAddrPort([]byte("hello"), netip.MustParseAddrPort(address))
	} else if err == nil {
		_, _, err = socket.WriteMsgUDPAddrPort([]byte("hello"), nil, netip.MustParseAddrPort(address))
	}
	return err
}

// Every address is on loopback, so nothing leaves if steering fails.
func TestCallsGoWhereTheRouteSays(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "answered")
			_ = conn.Close()
		}
	}()
	server := listener.Addr().(*net.TCPAddr).AddrPort()
	at := func(host string) netip.AddrPort { return netip.AddrPortFrom(netip.MustParseAddr(host), server.Port()) }
	moved, refused := at("127.0.0.2"), at("127.0.0.3")
	routes := map[Call]netip.AddrPort{{To: server}: server, {To: moved}: server}

	for _, c := range []struct {
		how  string
		to   netip.AddrPort
		want string
	}{
		{"tcp", server, "answered"}, {"tcp", moved, "answered"}, {"tcp", refused, "network is unreachable"},
		{"sendto", server, "network is unreachable"}, {"sendmsg", server, "network is unreachable"},
	} {
		var output bytes.Buffer
		command := child.Command{Argv: []string{os.Args[0], c.how, c.to.String()}, Env: []string{asCaller + "=1"}, Output: &output}
		process, err := Start(command, Rules{Route: func(call Call) netip.AddrPort { return routes[call] }})
		require.NoError(t, err)
		_, err = process.Wait()
		require.NoError(t, err)
		assert.Contains(t, output.String(), c.want, "%s to %s", c.how, c.to)
	}
}

func TestAFolderIsFoundAtAnotherPath(t *testing.T) {
	rules := Rules{Route: func(Call) netip.AddrPort { return netip.AddrPort{} }, Folder: t.TempDir(), Path: "/no/such/folder/on/this/or/any/machine"}
	require.NoError(t, os.WriteFile(rules.Folder+"/token", []byte("found"), 0o600))
	var output bytes.Buffer
	process, err := Start(child.Command{Argv: []string{"sh", "-c", `test -d $0 && test ! -e $0-not && cat $0/token`, rules.Path}, Env: os.Environ(), Output: &output}, rules)
	require.NoError(t, err)
	_, err = process.Wait()
	require.NoError(t, err)
	assert.Equal(t, "found", output.String())
}
