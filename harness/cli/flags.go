package cli

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/campaign/shard"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	defaultOut = "seatrial-out"
	mostShards = 1000
)

// selectFlags pick runs.
type selectFlags struct {
	vars, varsFrom, names, labels []string
	backend                       string
}

func (f *selectFlags) add(cmd *cobra.Command) {
	cmd.Args = some("a scenario file or folder")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "set a variable or pin a matrix axis, as `NAME=VALUE`")
	cmd.Flags().StringArrayVar(&f.varsFrom, "var-from", nil, "set a variable to the value at a place in a YAML file, as `NAME=FILE:LINE:COLUMN`")
	cmd.Flags().StringArrayVar(&f.names, "name", nil, "only scenarios whose name matches `GLOB`, or the run with this id")
	cmd.Flags().StringArrayVarP(&f.labels, "label", "l", nil, "only scenarios whose labels match `SELECTOR`, such as case=upgrade")
	cmd.Flags().StringVar(&f.backend, "backend", "sim", "where to run: "+strings.Join(campaign.Backends(), ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(campaign.Backends(), cobra.ShellCompDirectiveNoFileComp)))
}

func (f *selectFlags) selection(cmd *cobra.Command, paths []string) (campaign.Selection, error) {
	vars := map[string]string{}
	for _, assignment := range f.varsFrom {
		name, place, _ := strings.Cut(assignment, "=")
		value, err := credential.Read(place)
		if err != nil {
			return campaign.Selection{}, fmt.Errorf("--var-from %s: %w", name, err)
		}
		vars[name] = value
	}
	for _, assignment := range f.vars {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return campaign.Selection{}, fmt.Errorf("--var %q: write it as NAME=VALUE", assignment)
		}
		vars[name] = value
	}
	selection := campaign.Selection{Paths: paths, Vars: vars, Names: f.names, Labels: strings.Join(f.labels, ",")}
	err := f.suitMachine(cmd, selection)
	if err == nil {
		selection.Setting, err = f.setting(cmd)
	}
	return selection, err
}

func (f *selectFlags) cases(cmd *cobra.Command, paths []string) ([]scenario.Case, error) {
	selection, err := f.selection(cmd, paths)
	if err != nil {
		return nil, err
	}
	// Left alone, the heap grows to twice the trees of a large file. Common files stay below this.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(80 << 20))
	return selection.Cases()
}

// sessionFlags say how runs are run.
type sessionFlags struct {
	settings campaign.Settings
	shard    shardFlag
	quiet    bool
	pause    bool
}

func (f *sessionFlags) add(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.settings
	flags.StringVar(&s.Cluster.Context, "context", "", "the kubeconfig context `NAME` of an existing cluster")
	addVersionFlags(cmd)
	flags.StringVar(&s.Out, "out", defaultOut, "write the report into `DIR`")
	flags.Int64Var(&s.Seed, "seed", 1, "the seed of every random choice")
	flags.IntVar(&s.Repeat, "repeat", 1, "make each run `N` times, with the seed counted up")
	flags.IntVar(&s.Parallel, "parallel", 0, "on sim, make `N` runs at once (default: what the machine bears)")
	flags.Var(&f.shard, "shard", "make only part `I/N` of the runs; I counts from 0")
	flags.BoolVar(&s.Keep, "keep", false, "leave the last run's cluster running")
	flags.BoolVar(&s.KeepOnFailure, "keep-on-failure", false, "leave the cluster of the first run that fails running")
	flags.BoolVar(&f.pause, "pause-on-failure", false, "print a failed run's kubeconfig, and wait for Enter before teardown")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print verdicts only, no progress")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// open checks the flags, takes the report's folder, and starts the backend.
func (f *sessionFlags) open(cmd *cobra.Command) (*campaign.Session, error) {
	level := slog.LevelInfo
	if f.quiet {
		level = slog.LevelWarn
	}
	f.settings.Backend = cmd.Flag("backend").Value.String()
	readVersionFlags(cmd, &f.settings.Cluster)
	f.settings.Cluster.Log = newProgress(cmd.ErrOrStderr(), level)
	f.settings.Cluster.Offline = offline(cmd)
	if f.pause {
		f.settings.Pause = pauser(cmd.InOrStdin(), cmd.ErrOrStderr())
	}
	return campaign.Begin(cmd.Context(), f.settings)
}

func offline(cmd *cobra.Command) bool {
	flag, _ := cmd.Flags().GetBool("offline")
	variable, _ := strconv.ParseBool(os.Getenv("SEATRIAL_OFFLINE"))
	return flag || variable
}

// shardFlag is nil without --shard.
type shardFlag struct{ *reports.Shard }

func (f *shardFlag) Type() string { return "I/N" }

func (f *shardFlag) String() string {
	if f.Shard == nil {
		return ""
	}
	return f.Shard.String()
}

func (f *shardFlag) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(before)
	count, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || index < 0 || index >= count || count > mostShards {
		return fmt.Errorf("write it as I/N, with I from 0 to N-1 and N at most %d", mostShards)
	}
	f.Shard = &reports.Shard{Index: index, Count: count}
	return nil
}

// pick returns the cases of this shard.
func (f *shardFlag) pick(cases []scenario.Case, earlier *reports.Report) []scenario.Case {
	if f.Shard == nil {
		return cases
	}
	parts := campaign.Shards(cases, f.Count, earlier)
	f.Shard = shard.Of(parts, f.Index)
	return campaign.Only(cases, parts[f.Index])
}

// baselineFlag is the path of an earlier report.
type baselineFlag struct{ path string }

func (f *baselineFlag) add(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.path, "baseline", "", usage)
}

// read returns nil without --baseline.
func (f *baselineFlag) read() (*reports.Report, error) {
	if f.path == "" {
		return nil, nil
	}
	baseline, err := reports.Read(f.path)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline, nil
}
