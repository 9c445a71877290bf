// Command seatrial-agent is the harness's hand inside a cluster. Called by the
// name runc, it stands between containerd and the real runc.
package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

var commands = map[string]func(args []string) error{
	"clear":       clearContainers,
	"freeze":      freezePod,
	"kill":        killContainers,
	"kill-system": killSystem,
	"relay":       relay,
	"run-as":      runAs,
	"stub":        func(argv []string) error { return runStub(argv, true) },
	"stub-exec":   func(argv []string) error { return runStub(argv, false) },
	"thaw":        thawPod,
}

func main() {
	if err := run(os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "seatrial-agent:", err)
		os.Exit(1)
	}
}

func run(argv []string) error {
	if filepath.Base(argv[0]) == "runc" {
		return wrapRunc(argv[1:])
	}
	if len(argv) < 2 || commands[argv[1]] == nil {
		return errors.New("unknown command")
	}
	return commands[argv[1]](argv[2:])
}

func relay([]string) error {
	token, err := os.ReadFile(wire.TokenFile)
	if err != nil {
		return err
	}
	if err := forwardStubs(); err != nil {
		return err
	}
	l, err := net.Listen("tcp", fmt.Sprint(":", wire.RelayPort))
	if err != nil {
		return err
	}
	return wire.ServeRelay(l, string(token))
}
