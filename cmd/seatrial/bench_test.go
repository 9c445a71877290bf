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

// time runs a command that must pass, and returns its report's path too.
func (p program) time(command string) (time.Duration, string) {
	out := p.b.TempDir()
	cmd := exec.CommandContext(p.b.Context(), p.path, append(strings.Fields(command), "--out", out)...)
	cmd.Dir = "../../scenarios"
	began := time.Now()
	output, err := cmd.CombinedOutput()
	require.NoError(p.b, err, "%s", output)
	return time.Since(began), filepath.Join(out, "report.json")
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
				took, _ := p.time(command)
				if sim += took; noEngine == nil {
					took, _ = p.time(command + " --backend kind")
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

// BenchmarkExplore explores a scenario that makes one small resource and changes
// it once. The time includes learning. The target is 15 plans a minute.
func BenchmarkExplore(b *testing.B) {
	p := build(b)
	var plans int
	var total time.Duration
	for b.Loop() {
		took, path := p.time("explore explore/resize.yaml")
		report, err := reports.Read(path)
		require.NoError(b, err)
		plans, total = plans+report.Exploration.Played, total+took
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(plans)/float64(b.N), "plans")
	b.ReportMetric(float64(plans)/total.Minutes(), "plans/min")
}
