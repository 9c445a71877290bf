package harness

import (
	"context"
	"maps"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/seatrial/seatrial/reports"
)

type trialKey struct{}

// Feature is Test as a feature of e2e-framework: each run is an assessment, and
// the labels are those that all the scenarios share. The runs get clusters of
// their own from the suite's backend, so the environment needs none.
func (s *Suite) Feature(name string, checks ...Check) features.Feature {
	feature := features.New(name).Setup(func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		return context.WithValue(ctx, trialKey{}, s.begin(ctx, t, checks))
	})
	shared := maps.Clone(s.cases[0].File.Labels)
	for _, c := range s.cases {
		maps.DeleteFunc(shared, func(key, value string) bool { return c.File.Labels[key] != value })
		feature.Assess(reports.Line(c.ID), func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			ctx.Value(trialKey{}).(*trial).execute(ctx, t, c)
			return ctx
		})
	}
	for key, value := range shared {
		feature.WithLabel(key, value)
	}
	return feature.Feature()
}
