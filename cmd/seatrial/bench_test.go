package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

// program is the built command, as a user runs it on the bundled scenarios.
type program struct {
	b    *testing.B
	path string
}

// build also warms the caches of the control plane and the images.
func build(b *testing.B) program {
	p := program{b, filepath.Join(b.TempDir(), "seatrial")}
	output, err := exec.Command("go", "build", "-o", p.path, ".").CombinedOutput()
	require.NoError(b, err, "%s", output)
	p.time("run explore/create.yaml")
	return p
}

// time runs a command that must pass.
func (p program) time(command string) time.Duration {
	out := p.b.TempDir()
	cmd := exec.CommandContext(p.b.Context(), p.path, append(strings.Fields(command), "--out", out)...)
	cmd.Dir = "../../scenarios"
	began := time.Now()
	output, err := cmd.CombinedOutput()
	require.NoError(p.b, err, "%s", output)
	return time.Since(began)
}

// BenchmarkReportedCase is one plain run of each case, as a whole command. The
// targets for sim are 15 s, and a third of kind.
func BenchmarkReportedCase(b *testing.B) {
	built := build(b)
	noEngine := exec.Command(built.path, "doctor", "--backend", "kind").Run()
	for _, c := range []struct{ name, flags string }{
		{"upgrade", "--var installer=manifests"}, {"scale-up", ""}, {"zero-replicants", ""}, {"mixed-install", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			p, command := program{b, built.path}, "run reported/"+c.name+".yaml --var faults=none "+c.flags
			var sim, kind time.Duration
			for b.Loop() {
				took := p.time(command)
				if sim += took; noEngine == nil {
					took = p.time(command + " --backend kind")
					kind += took
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(sim.Seconds()/float64(b.N), "sim-s")
			if noEngine == nil {
				b.ReportMetric(kind.Seconds()/float64(b.N), "kind-s")
				b.ReportMetric(float64(sim)/float64(kind), "sim/kind")
			}
		})
	}
}

// BenchmarkExplore explores a scenario that only creates a small resource. The time
// includes learning. The target is 60 plans a minute, and with a bug half the rate without.
func BenchmarkExplore(b *testing.B) {
	built := build(b)
	for habit, bugs := range map[string]int{"none": 0, "forgetful": 2} {
		b.Run(habit, func(b *testing.B) {
			var plans int
			var total time.Duration
			for b.Loop() {
				out, began := b.TempDir(), time.Now()
				output, _ := exec.CommandContext(b.Context(), built.path, "explore", "../../scenarios/explore/site.yaml", "--var", "habit="+habit, "--out", out).CombinedOutput()
				total += time.Since(began)
				report, err := reports.Read(out)
				require.NoError(b, err, "%s", output)
				require.NotNil(b, report.Exploration, "%s", output)
				require.Len(b, report.Exploration.Bugs, bugs, "%s", output)
				plans += report.Exploration.Played
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(plans)/float64(b.N), "plans")
			b.ReportMetric(float64(plans)/total.Minutes(), "plans/min")
		})
	}
}
