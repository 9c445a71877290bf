package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// Stubs call the harness through a socket file of their node. What they say
// stands for work within a pod, so no NetworkPolicy or network fault may stop it.
const (
	stubsOnNode = "/run/seatrial-stubs"
	stubsInside = "/.seatrial/stubs"
	stubSocket  = "harness.sock"
)

// forwardStubs passes each caller on, and tells it so with one byte.
func forwardStubs() error {
	host, err := os.ReadFile(wire.AddressFile)
	if err != nil {
		return err
	}
	harness := net.JoinHostPort(strings.TrimSpace(string(host)), strconv.Itoa(wire.StubPort))
	socket := filepath.Join(stubsOnNode, stubSocket)
	if err := errors.Join(os.MkdirAll(stubsOnNode, 0o755), os.RemoveAll(socket)); err != nil {
		return err
	}
	l, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	go func() {
		for stub, err := l.Accept(); err == nil; stub, err = l.Accept() {
			go func() {
				defer stub.Close()
				if conn, err := net.DialTimeout("tcp", harness, 10*time.Second); err == nil {
					_, _ = stub.Write([]byte{1})
					wire.Splice(stub, conn)
				}
			}()
		}
	}()
	return os.Chmod(socket, 0o666)
}

func dialHarness() (net.Conn, error) {
	conn, err := net.Dial("unix", filepath.Join(stubsInside, stubSocket))
	if err != nil {
		return nil, err
	}
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return nil, errors.Join(errors.New("the harness does not answer"), conn.Close())
	}
	return conn, nil
}
