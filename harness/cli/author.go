package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func validateCommand() *cobra.Command {
	var selected selectFlags
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check scenarios without a cluster, and list every error",
		RunE: func(cmd *cobra.Command, paths []string) error {
			cases, err := selected.cases(cmd, paths)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "valid: %d runs\n", len(cases))
			return nil
		},
	}
	selected.add(cmd)
	addVersionFlags(cmd)
	return cmd
}

func listCommand() *cobra.Command {
	var selected selectFlags
	cmd := &cobra.Command{
		Use:   "list PATH...",
		Short: "List the runs that scenarios have",
		RunE: func(cmd *cobra.Command, paths []string) error {
			cases, err := selected.cases(cmd, paths)
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "RUN\tLABELS\tFILE")
			for _, c := range cases {
				fmt.Fprintln(table, strings.Join([]string{oneLine(c.ID), oneLine(labels.Set(c.File.Labels).String()), oneLine(c.File.Path)}, "\t"))
			}
			return table.Flush()
		},
	}
	selected.add(cmd)
	return cmd
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenarios, for editors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := scenario.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
