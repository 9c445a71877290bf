package network

import (
	"io"
	"net"
)

// Relay joins each connection to one that dial makes, until l is closed.
func Relay(l net.Listener, dial func(client net.Conn) (net.Conn, error)) {
	for {
		client, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			backend, err := dial(client)
			if err != nil {
				reset(client)
				return
			}
			Splice(client, backend)
		}()
	}
}

// Splice copies both ways until both have ended, and closes both.
func Splice(a, b io.ReadWriteCloser) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		pour(a, b)
	}()
	pour(b, a)
	<-done
	_, _ = a.Close(), b.Close()
}

// pour ends only its own direction, even after an error: the other may still
// hold the last words of a peer that has hung up.
func pour(to, from io.ReadWriteCloser) {
	_, _ = io.Copy(to, from)
	if conn, ok := to.(*net.TCPConn); ok {
		_ = conn.CloseWrite()
	} else {
		_ = to.Close()
	}
}

func reset(conn net.Conn) {
	if conn, ok := conn.(*net.TCPConn); ok {
		_ = conn.SetLinger(0)
	}
	_ = conn.Close()
}
