package main

import (
	"os"

	"github.com/seatrial/seatrial/harness/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
