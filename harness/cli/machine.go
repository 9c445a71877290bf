package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
	"github.com/seatrial/seatrial/harness/internal/run"
)

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove what a killed seatrial left behind",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := newProgress(cmd.ErrOrStderr(), slog.LevelInfo)
			if err := errors.Join(run.Sweep(log), sim.Clean(cmd.Context(), log), kind.Clean(cmd.Context(), log)); err != nil {
				return noAnswer(err)
			}
			return nil
		},
	}
}

func doctorCommand() *cobra.Command {
	var backend string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can run, and how to fix what it cannot",
		Long:  "Doctor exits with 3 if the backend that --backend names cannot run here.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			say := func(what, found string, err error) bool {
				if err != nil {
					fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-7s %v\n", "missing", what, err)
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-7s %s\n", "ok", what, strings.TrimSpace(found))
				}
				return err == nil
			}
			version, err := exec.CommandContext(cmd.Context(), "go", "env", "GOVERSION").Output()
			if err != nil {
				err = fmt.Errorf("%w; install Go, which builds the control plane and go images", err)
			}
			hasGo := say("go", string(version), err)
			cache, err := binaries.CacheDir()
			hasCache := say("cache", cache, err)
			engine, err := kind.Engine(cmd.Context())
			usable, known := map[string]bool{"sim": true, "kind": say("kind", engine+" answers", err)}[backend]
			if !known {
				return fmt.Errorf("--backend: doctor knows sim and kind, not %q", backend)
			}
			if !hasGo || !hasCache || !usable {
				return exit(exitNoAnswer)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&backend, "backend", "sim", "the backend that must be able to run: sim or kind")
	return cmd
}
