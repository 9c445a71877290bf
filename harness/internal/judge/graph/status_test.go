package graph_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

func TestStatusAsRealOperatorsWriteIt(t *testing.T) {
	text, err := os.ReadFile("testdata/conventions.yaml")
	require.NoError(t, err)
	var kinds []struct {
		Kind, Project                    string
		Ready, Unready, Neutral, Stopped []map[string]any
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &kinds))
	require.Greater(t, len(kinds), 30)
	for _, kind := range kinds {
		read := func(statuses []map[string]any, spec map[string]any, want ...graph.Tone) {
			for _, status := range statuses {
				got := graph.Fields{"kind": kind.Kind, "spec": spec, "status": status}.Status()
				if !slices.Contains(want, got.Tone) {
					t.Errorf("%s %s: %v has tone %d (%s), want %v", kind.Project, kind.Kind, status, got.Tone, got.Text, want)
				}
			}
		}
		read(kind.Ready, nil, graph.Good)
		read(kind.Unready, nil, graph.Busy, graph.Bad)
		read(kind.Neutral, nil, graph.Unknown)
		read(kind.Stopped, map[string]any{"suspend": true}, graph.Stopped, graph.Good)
	}
}

func TestStatusesThatAreEasyToMisread(t *testing.T) {
	for text, want := range map[string]graph.Tone{
		`conditions: [{type: Serving, status: "True"}, {type: UpdateAvailable, status: "False"}]`: graph.Good,
		`conditions: [{type: SiteReady, status: "True"}, {type: BackupReady, status: "False"}]`:   graph.Good,
		`{phase: Live, previousPhase: Provisioning}`:                                              graph.Unknown,
		`status: 2 ready, 0 failed`:              graph.Good,
		`ready: "False"`:                         graph.Busy,
		`health: Down`:                           graph.Bad,
		`phase: ScaledDown`:                      graph.Unknown,
		`lastError: no bucket`:                   graph.Bad,
		`{lastError: no bucket, phase: Running}`: graph.Good,
	} {
		var status map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &status))
		assert.Equal(t, want, graph.Fields{"kind": "Site", "status": status}.Status().Tone, text)
	}
}
