package wire

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startRelay(t *testing.T) Relay {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() { _ = ServeRelay(l, "secret") }()
	return Relay{Addr: l.Addr().String(), Token: "secret"}
}

func TestRelayCarriesConnectionsBothWays(t *testing.T) {
	near, far := startRelay(t), startRelay(t)
	far.Via = &near
	l, err := near.Listen(t.Context(), "127.0.0.1:0")
	require.NoError(t, err)
	caller, err := far.Dial(t.Context(), l.Addr().String())
	require.NoError(t, err)
	_, err = io.WriteString(caller, "ping")
	require.NoError(t, err)
	require.NoError(t, caller.(*net.TCPConn).CloseWrite())

	called, err := l.Accept()
	require.NoError(t, err)
	question, err := io.ReadAll(called)
	require.NoError(t, err)
	_, err = called.Write(append(question, " pong"...))
	require.NoError(t, err)
	require.NoError(t, called.Close())
	answer, err := io.ReadAll(caller)
	require.NoError(t, err)
	assert.Equal(t, "ping pong", string(answer))

	require.NoError(t, l.Close())
	_, err = l.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
}

func TestRelayRunsCommands(t *testing.T) {
	relay := startRelay(t)
	output, err := relay.Run(t.Context(), []byte("in"), "cat")
	require.NoError(t, err)
	assert.Equal(t, "in", string(output))
	_, err = relay.Run(t.Context(), nil, "sh", "-c", "echo why >&2; exit 3")
	assert.EqualError(t, err, "exit status 3: why")
}

func TestRelayNeedsItsToken(t *testing.T) {
	relay := startRelay(t)
	relay.Token = "guess"
	_, err := relay.Run(t.Context(), nil, "true")
	assert.EqualError(t, err, "wrong token")
}
