package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
)

// health is how far a part of the machine serves.
type health string

const (
	healthy health = "ok"
	limited health = "limited"
	missing health = "missing"
)

type diagnosis struct {
	health health
	detail string
}

func doctorCommand() *cobra.Command {
	var backend string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can run, and how to fix what it cannot",
		Long: `Doctor exits with 3 if the backend that --backend names, or else the one that a run
would take, cannot run here, or not every scenario.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if backend != "sim" && backend != "kind" {
				return fmt.Errorf("--backend: doctor knows sim and kind, not %q", backend)
			}
			parts := map[string]health{}
			for _, part := range []struct {
				name     string
				diagnose func(ctx context.Context, offline bool) diagnosis
			}{{"go", diagnoseGo}, {"cache", diagnoseCache}, {"sim", diagnoseSim}, {"kind", diagnoseKind}} {
				found := part.diagnose(cmd.Context(), offline(cmd))
				fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-7s %s\n", found.health, part.name, found.detail)
				parts[part.name] = found.health
			}
			if !cmd.Flags().Changed("backend") && parts["sim"] == limited && parts["kind"] == healthy {
				fmt.Fprintln(cmd.OutOrStdout(), "Without --backend, scenarios that need namespaces run on kind.")
				backend = "kind"
			}
			if parts["cache"] != healthy || parts[backend] != healthy {
				return exit(exitNoAnswer)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&backend, "backend", "sim", "the backend that must be able to run: sim or kind")
	return cmd
}

func diagnoseGo(ctx context.Context, _ bool) diagnosis {
	version, err := exec.CommandContext(ctx, "go", "env", "GOVERSION").Output()
	if err != nil {
		return diagnosis{missing, fmt.Sprintf("%v; go images need it", err)}
	}
	return diagnosis{healthy, strings.TrimSpace(string(version))}
}

func diagnoseCache(context.Context, bool) diagnosis {
	cache, err := binaries.CacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o755)
	}
	var trial string
	if err == nil {
		trial, err = os.MkdirTemp(cache, "doctor-")
	}
	if err != nil {
		return diagnosis{missing, fmt.Sprintf("%v; SEATRIAL_CACHE names another folder", err)}
	}
	_ = os.Remove(trial) // it is empty, and in nobody's way
	return diagnosis{healthy, cache}
}

func diagnoseSim(ctx context.Context, offline bool) diagnosis {
	programs, errPrograms := binaries.Source{Offline: offline}.Describe(ctx, slog.New(slog.DiscardHandler))
	refusal, errProbe := sim.NoNamespaces()
	switch err := errors.Join(errPrograms, errProbe); {
	case err != nil:
		return diagnosis{missing, oneLine(err.Error())}
	case refusal != "":
		return diagnosis{limited, "operators run as local processes, and other pods only as stubs: " + refusal}
	}
	return diagnosis{healthy, "namespaces work; the control plane " + programs}
}

func diagnoseKind(ctx context.Context, offline bool) diagnosis {
	found, err := kind.Describe(ctx, offline)
	if err != nil {
		return diagnosis{missing, oneLine(err.Error())}
	}
	return diagnosis{healthy, found}
}
