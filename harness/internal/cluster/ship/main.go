// Command ship adds to a release archive's folder the programs that seatrial
// would otherwise download or compile:
//
//	ship OS/ARCH FOLDER [MAIN_PACKAGE...]
//
// The main packages, inside the folder, are those of the bundled scenarios' go images.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
)

func main() {
	if err := ship(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "ship:", err)
		os.Exit(1)
	}
}

func ship(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New("give OS/ARCH and a folder")
	}
	goos, arch, _ := strings.Cut(args[0], "/")
	folder, err := filepath.Abs(args[1])
	if err != nil {
		return err
	}
	for _, program := range []binaries.Program{binaries.ControlPlane(goos), agent.Program} {
		program.Arch = arch
		if err := program.Ship(ctx, folder, slog.Default()); err != nil {
			return err
		}
	}
	for _, main := range args[2:] {
		if err := image.Prebuild(ctx, filepath.Join(folder, main), arch, slog.Default()); err != nil {
			return err
		}
	}
	return nil
}
