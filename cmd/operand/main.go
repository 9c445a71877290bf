// Command operand stands in for the programs that the bundled operator runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/seatrial/seatrial/operator/operand"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "operand:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) >= 1 && args[0] == "serve":
		return serve(args[1:])
	case len(args) == 2 && args[0] == "write":
		return operand.WriteMarker(operand.DataDir, args[1])
	case len(args) == 1 && args[0] == "read":
		text, err := operand.ReadMarker(operand.DataDir)
		fmt.Print(text)
		return err
	default:
		return errors.New("usage: operand serve [FLAGS] | write TEXT | read")
	}
}

func serve(args []string) error {
	server := operand.Server{Self: operand.Member{NodeStatus: "running"}, Password: os.Getenv(operand.PasswordEnv)}
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	port := flags.Int("port", 8080, "port to listen on")
	flags.StringVar(&server.Self.Node, "node", "", "name in the member list")
	flags.StringVar(&server.Self.Role, "role", "", "role in the member list")
	flags.StringVar(&server.Peers, "peers", "", "DNS name of the servers to join")
	if err := flags.Parse(args); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	listener, err := net.Listen("tcp", fmt.Sprintf(":%d", *port))
	if err != nil {
		return err
	}
	fmt.Println("serving on", listener.Addr())
	return server.Serve(ctx, listener)
}
