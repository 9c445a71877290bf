package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/cluster"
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
