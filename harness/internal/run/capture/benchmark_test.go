package capture

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
)

// BenchmarkExplain reads and explains a dump of 20,000 objects: 2,000 copies of
// testdata/member.yaml, of which every tenth is stuck. MiB is what the process
// has taken from the system, so run one format at a time.
func BenchmarkExplain(b *testing.B) {
	const members = 2000
	for _, format := range []string{"yaml", "json"} {
		b.Run(format, func(b *testing.B) {
			path := writeCluster(b, format, members)
			for b.Loop() {
				taken, err := Dump(b.Context(), path, nil)
				require.NoError(b, err)
				result, err := taken.Explain(snapshot.Query{})
				require.NoError(b, err)
				require.Equal(b, 10*members, taken.Len())
				require.Len(b, result.Findings, members/10)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB")
		})
	}
}

// writeCluster saves a List as kubectl get would.
func writeCluster(b *testing.B, format string, members int) string {
	text, err := os.ReadFile("testdata/member.yaml")
	require.NoError(b, err)
	var items []any
	require.NoError(b, yaml.Unmarshal(text, &items))
	head, between, foot := "apiVersion: v1\nitems:\n", "", "kind: List\n"
	if text, err = yaml.Marshal(items); format == "json" {
		head, between, foot = `{"apiVersion": "v1", "items": [`, ",", `], "kind": "List"}`
		text, err = json.MarshalIndent(items, "    ", "    ")
		text = text[1 : len(text)-1]
	}
	require.NoError(b, err)
	file, err := os.Create(filepath.Join(b.TempDir(), "all."+format))
	require.NoError(b, err)
	out := bufio.NewWriter(file)
	for i := range members {
		phase := map[bool]string{true: "Pending", false: "Running"}[i%10 == 0]
		fmt.Fprint(out, head, strings.NewReplacer("NAME", fmt.Sprint("c", i), "PHASE", phase).Replace(string(text)))
		head = between
	}
	fmt.Fprint(out, foot)
	require.NoError(b, errors.Join(out.Flush(), file.Close()))
	return file.Name()
}
