package graph_test

import (
	"os"
	"slices"
	"testing"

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
