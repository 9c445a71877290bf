package kind

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
)

func TestAStubReportsAClientOfAnotherProtocol(t *testing.T) {
	reported := make(chan string, 1)
	server := stub.Server(http.NotFoundHandler(), 6379, func(what string) { reported <- what })
	closed, observe := make(chan struct{}), server.ConnState
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if observe(conn, state); state == http.StateClosed {
			close(closed)
		}
	}
	client, conn := net.Pipe()
	go serveConn(server, conn, tls.Certificate{})

	_, err := io.WriteString(client, "*2\r\n$5\r\nhello\r\n$1\r\n3\r\n")
	require.NoError(t, err)
	_, err = io.ReadAll(client)
	require.NoError(t, err)
	<-closed
	require.Len(t, reported, 1)
	assert.Equal(t, "cannot speak the protocol of port 6379", <-reported)
}
