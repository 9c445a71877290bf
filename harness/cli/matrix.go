package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// mostJobs is the size of the largest matrix that GitHub Actions accepts.
const mostJobs = 256

// matrixJob is one job of a CI matrix. It picks its runs with --shard.
type matrixJob struct {
	Name string `json:"name"`
	// ID, Scenario and Vars are set for a job of one run.
	ID         string        `json:"id,omitempty"`
	Scenario   string        `json:"scenario,omitempty"`
	Vars       scenario.Vars `json:"vars,omitempty"`
	Shard      string        `json:"shard"`
	Kubernetes string        `json:"kubernetes"`
	Runs       []string      `json:"runs"`
}

type matrixFlags struct {
	selected selectFlags
	baseline baselineFlag
	shards   int
	versions []string
}

func matrixCommand() *cobra.Command {
	var flags matrixFlags
	cmd := &cobra.Command{
		Use:   "matrix PATH...",
		Short: "Print the runs as JSON, for a GitHub Actions job matrix",
		Long: `Matrix prints one job for each shard and Kubernetes version. A job runs its part with
run --shard, given the same paths, selection and baseline.`,
		RunE: flags.run,
	}
	flags.selected.add(cmd)
	flags.baseline.add(cmd, "balance the shards by the times in this earlier report `FILE`")
	cmd.Flags().IntVar(&flags.shards, "shards", 0, "divide the runs into `N` shards (default: one for each run)")
	cmd.Flags().StringSliceVar(&flags.versions, "kubernetes", nil, "repeat each shard for these `VERSIONS`")
	return cmd
}

func (f *matrixFlags) run(cmd *cobra.Command, paths []string) error {
	cases, err := f.selected.cases(cmd, paths)
	if err != nil {
		return err
	}
	baseline, err := f.baseline.read()
	if err != nil {
		return err
	}
	if f.shards == 0 || f.shards > len(cases) {
		f.shards = len(cases)
	}
	if len(f.versions) == 0 {
		f.versions = []string{""}
	}
	if total := f.shards * len(f.versions); total < 1 || total > mostJobs {
		return fmt.Errorf("the matrix has %d jobs, and must have from 1 to %d; set --shards", total, mostJobs)
	}
	var jobs []matrixJob
	for _, version := range f.versions {
		for i, part := range campaign.Shards(cases, f.shards, baseline) {
			job := matrixJob{Shard: reports.Shard{Index: i, Count: f.shards}.String(), Kubernetes: version, Runs: part}
			if job.Name = "shard " + job.Shard; len(part) == 1 {
				only := campaign.Only(cases, part)[0]
				job.Name, job.ID, job.Scenario, job.Vars = only.ID, only.ID, only.File.Name, credential.Shown(only, credential.Named(only))
			}
			job.Name = strings.TrimSpace(job.Name + " " + version)
			jobs = append(jobs, job)
		}
	}
	text, err := json.Marshal(map[string][]matrixJob{"include": jobs})
	if err != nil {
		return err
	}
	// The same JSON, without the ## that begins a CI runner's command.
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.ReplaceAll(string(text), "#", `\u0023`))
	return err
}
