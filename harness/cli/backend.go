package cli

import (
	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// addVersionFlags adds the flags that pick the version of Kubernetes.
func addVersionFlags(cmd *cobra.Command) {
	cmd.Flags().String("kubernetes", "", "on sim and kind, use this `VERSION` of Kubernetes, such as 1.24 or v1.24.3")
	cmd.Flags().String("control-plane", "", "on sim, take the Kubernetes programs from `DIR`")
	cmd.Flags().String("node-image", "", "on kind, use this node `IMAGE`")
}

func readVersionFlags(cmd *cobra.Command, options *cluster.Options) {
	value := func(name string) string { return cmd.Flag(name).Value.String() }
	options.Kubernetes, options.ControlPlane, options.NodeImage = value("kubernetes"), value("control-plane"), value("node-image")
}

// setting leaves the version open for a command that has no flags to pick it.
func (f *selectFlags) setting(cmd *cobra.Command) (scenario.Setting, error) {
	options := cluster.Options{Offline: offline(cmd)}
	if cmd.Flag("control-plane") == nil {
		return scenario.Setting{Backend: f.backend, Offline: options.Offline}, nil
	}
	readVersionFlags(cmd, &options)
	return campaign.SettingOf(cmd.Context(), f.backend, options)
}
