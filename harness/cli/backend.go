package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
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

// suitMachine changes the defaults where sim has no namespaces, for scenarios
// that want them: to kind if it can run here, and else to one run at a time,
// because local processes share the machine's ports.
func (f *selectFlags) suitMachine(cmd *cobra.Command, selection campaign.Selection) error {
	flags := cmd.Flags()
	if f.backend != "sim" || flags.Lookup("parallel") == nil {
		return nil
	}
	refusal, _ := sim.NoNamespaces() // each run reports an error
	if refusal == "" || !wantNamespaces(selection, offline(cmd)) {
		return nil
	}
	if !flags.Changed("backend") && !flags.Changed("control-plane") {
		if _, err := kind.Describe(cmd.Context(), offline(cmd) && !flags.Changed("node-image")); err == nil {
			cmd.PrintErrln("This machine allows sim no namespaces, and a container engine answers, so the backend is kind.")
			return flags.Set("backend", "kind")
		}
	}
	if flags.Changed("parallel") {
		return nil
	}
	return flags.Set("parallel", "1")
}

// wantNamespaces leaves mistakes to the selection that follows.
func wantNamespaces(selection campaign.Selection, offline bool) bool {
	selection.Setting = scenario.Setting{Namespace: "default", Backend: "sim", Offline: offline}
	cases, _ := selection.Cases()
	return slices.ContainsFunc(cases, func(c scenario.Case) bool {
		bound, err := c.Bind(selection.Setting)
		return err == nil && len(bound.Skip) == 0 && sim.WantsNamespaces(bound)
	})
}
