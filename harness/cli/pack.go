package cli

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign/pack"
)

func packCommand() *cobra.Command {
	var (
		selected selectFlags
		order    pack.Order
		out      string
	)
	cmd := &cobra.Command{
		Use:   "pack PATH...",
		Short: "Write a container image that runs scenarios on sim, for shards in a cluster",
		Long: `Pack writes an image as docker save would, with no engine and no registry. It holds this
program, the control plane, the scenarios and the programs of their images entries.`,
		Example: "  seatrial pack scenarios --with config --tag registry.example.com/trials:1",
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if order.Selection, err = selected.selection(cmd, paths); err != nil {
				return err
			}
			if selected.backend != "sim" {
				return fmt.Errorf("--backend: the image runs on sim, not %s", selected.backend)
			}
			order.Selection.Setting.Offline, order.Log = true, newProgress(cmd.ErrOrStderr(), slog.LevelInfo)
			order.Offline = offline(cmd)
			if err := order.Write(cmd.Context(), out); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, the image %s\n", out, order.Tag)
			return nil
		},
	}
	selected.add(cmd)
	cmd.Flags().StringArrayVar(&order.With, "with", nil, "also pack this file or folder `PATH`, which the scenarios need")
	cmd.Flags().StringVar(&order.Tag, "tag", "example.com/seatrial/shards:1", "the image's `NAME`")
	cmd.Flags().StringVar(&out, "out", "shards.tar", "write the image to `FILE`")
	return cmd
}
