package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
)

func libraryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "library",
		Short:   "Print the folder of the bundled scenarios",
		Example: `  seatrial run "$(seatrial library)/reported"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := campaign.Library(cmd.Context())
			if err != nil {
				return noAnswer(err)
			}
			fmt.Fprintln(cmd.OutOrStdout(), dir)
			return nil
		},
	}
}
