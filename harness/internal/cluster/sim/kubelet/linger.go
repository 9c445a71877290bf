package kubelet

import (
	"net"
	"time"
)

// lingering is a listener whose connections stay open for a while after Close.
//
// A stub's command ends while its client is still sending. If that met a closed
// socket, the API server would drop the output that it had yet to pass on. The
// client does not wait for the socket: the streams on it have ended.
type lingering struct{ net.Listener }

func (l lingering) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lingeringConn{conn}, err
}

type lingeringConn struct{ net.Conn }

func (c lingeringConn) Close() error {
	time.AfterFunc(5*time.Second, func() { _ = c.Conn.Close() })
	return nil
}
