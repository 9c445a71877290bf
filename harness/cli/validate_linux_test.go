package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// BenchmarkValidate gives the peak resident memory of the whole command, on files
// just below the size limits. The target is 20 times the input.
func BenchmarkValidate(b *testing.B) {
	const (
		steps     = "seatrial: v1\nname: big\nsteps:\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-N\ndata:\n  key: PAD\n"
		inline    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: map-N}, data: {key: PAD}}"
		resource  = "apiVersion: example.com/v1\nkind: Big\nmetadata: {name: big}\nspec:\n"
	)
	for _, input := range []struct {
		name, file, head, item, tail string
		size, items, code            int
	}{
		{"documents", "m.yaml", "", "---\n" + configMap, "", manifest.MaxFileSize, 350_000, 0},
		{"documents and a slip", "m.yaml", "", "---\n" + configMap, "\tx: y\n", manifest.MaxFileSize, 350_000, 2},
		{"List", "m.yaml", "apiVersion: v1\nkind: List\nitems:\n", "- " + strings.ReplaceAll(configMap, "\n", "\n  ") + "\n", "", manifest.MaxFileSize, yamltree.MaxValues/13 - 1, 0},
		{"keys", "m.yaml", resource, "  key-N: PAD\n", "", manifest.MaxFileSize, yamltree.MaxValues/2 - 10, 0},
		{"JSON", "m.json", `{"apiVersion": "example.com/v1", "kind": "Big", "metadata": {"name": "big"}, "spec": [`, `{"key": "PAD"},`, "{}]}", manifest.MaxFileSize, yamltree.MaxValues/3 - 10, 0},
		{"too dense", "m.yaml", resource + "  [", "0,", "]", manifest.MaxFileSize, manifest.MaxFileSize/2 - 200, 2},
		{"steps", "s.yaml", steps, "- apply: " + inline + "\n", "", scenario.MaxFileSize, scenario.MaxValues/15 - 1, 0},
		{"scenario keys", "s.yaml", steps + "- apply:\n    " + strings.ReplaceAll(resource, "\n", "\n    "), "  key-N: PAD\n    ", "", scenario.MaxFileSize, scenario.MaxValues/2 - 20, 0},
	} {
		b.Run(input.name, func(b *testing.B) {
			dir := b.TempDir()
			require.NoError(b, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(steps+"- apply: "+input.file), 0o600))
			// The file is never in this process's memory, which a child's peak would start from.
			file, err := os.Create(filepath.Join(dir, input.file))
			require.NoError(b, err)
			text := bufio.NewWriter(file)
			room := (input.size-len(input.head+input.tail))/input.items - len(input.item) - len("000000") + len("NPAD")
			before, after, numbered := strings.Cut(strings.Replace(input.item, "PAD", strings.Repeat("x", max(room, 1)), 1), "N")
			fmt.Fprint(text, input.head)
			for i := range input.items {
				if fmt.Fprint(text, before); numbered {
					fmt.Fprintf(text, "%06d%s", i, after)
				}
			}
			fmt.Fprint(text, input.tail)
			require.NoError(b, errors.Join(text.Flush(), file.Close()))
			info, err := os.Stat(file.Name())
			require.NoError(b, err)

			var peak, cpu float64
			for b.Loop() {
				cmd := exec.Command("seatrial", "validate", filepath.Join(dir, "s.yaml"))
				said, _ := cmd.CombinedOutput()
				require.Equal(b, input.code, cmd.ProcessState.ExitCode(), "%.500s", said)
				peak = max(peak, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10))
				cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cpu/float64(b.N), "cpu-s")
			b.ReportMetric(float64(info.Size())/(1<<20), "input-MiB")
			b.ReportMetric(peak/(1<<20), "peak-MiB")
			b.ReportMetric(peak/float64(info.Size()), "peak/input")
		})
	}
}
