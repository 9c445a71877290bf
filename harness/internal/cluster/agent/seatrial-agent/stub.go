package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// stubVariable holds a container's stub.
const stubVariable = "SEATRIAL_STUB"

// stub is a stand-in container. The harness decides all that it says. Once the
// harness is gone, as from a kept cluster, it goes on passing its probes.
type stub struct {
	Call wire.StubCall
}

func runStub(argv []string, main bool) error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		<-stop
		os.Exit(0)
	}()

	var s stub
	if err := json.Unmarshal([]byte(os.Getenv(stubVariable)), &s); err != nil {
		return fmt.Errorf("$%s: %w", stubVariable, err)
	}
	call := s.Call
	call.Argv, call.Main = argv, main
	harness, err := s.open(call)
	if err != nil && !main {
		return nil
	} else if err != nil {
		return err
	}
	reply, err := wire.Receive[wire.StubReply](harness)
	if err != nil {
		return fmt.Errorf("the harness's answer: %w", err)
	}
	_ = harness.Close()
	fmt.Print(reply.Output)
	if !reply.Stay {
		os.Exit(reply.Exit)
	}
	for _, port := range reply.Ports {
		go s.serve(port)
	}
	if reply.For > 0 {
		time.AfterFunc(reply.For, func() { os.Exit(reply.Exit) })
	}
	select {}
}

func (s stub) open(call wire.StubCall) (net.Conn, error) {
	conn, err := dialHarness()
	if err != nil {
		return nil, err
	}
	return conn, wire.Send(conn, call)
}

// serve gives way if another container of the pod has the port.
func (s stub) serve(port int) {
	l, err := net.Listen("tcp", fmt.Sprint(":", port))
	for err == nil {
		var client net.Conn
		if client, err = l.Accept(); err == nil {
			go s.answer(client, port)
		}
	}
	fmt.Fprintln(os.Stderr, "stub:", err)
}

func (s stub) answer(client net.Conn, port int) {
	call := s.Call
	call.Port = port
	if harness, err := s.open(call); err == nil {
		wire.Splice(client, harness)
		return
	}
	_, _ = client.Read(make([]byte, 16<<10))
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
	_ = client.Close()
}
