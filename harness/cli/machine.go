package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/existing"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
	"github.com/seatrial/seatrial/harness/internal/run"
)

func cleanCommand() *cobra.Command {
	var (
		options    cluster.Options
		finalizers []string
	)
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what a killed seatrial left behind",
		Long: `Clean removes what is left on this machine or, with --context, on an existing
cluster. It spares the runs that are under way, and exits with 3 if something stays.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := newProgress(cmd.ErrOrStderr(), slog.LevelInfo)
			var err error
			switch options.Log = log; {
			case options.Context != "":
				err = existing.Clean(cmd.Context(), options, finalizers)
			case len(finalizers) > 0:
				return errors.New("--remove-finalizer needs --context")
			default:
				err = errors.Join(run.Sweep(log), sim.Clean(cmd.Context(), log), kind.Clean(cmd.Context(), log))
			}
			if err != nil {
				return noAnswer(err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&options.Context, "context", "", "the kubeconfig context `NAME` of an existing cluster")
	cmd.Flags().StringArrayVar(&finalizers, "remove-finalizer", nil, "take the finalizer `NAME` off what runs have left there; what it guards may be orphaned")
	return cmd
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
