package campaign

import (
	"cmp"
	"context"
	"fmt"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// SettingOf says where runs with these options take place. It refuses a version
// of Kubernetes that is not supported, and options that name two.
func SettingOf(ctx context.Context, backend string, options cluster.Options) (scenario.Setting, error) {
	setting := scenario.Setting{Backend: backend, Offline: options.Offline}
	asked, err := options.Version()
	if err != nil {
		return setting, err
	}
	var given binaries.Version
	var flag string
	switch {
	case backend == "existing":
	case options.ControlPlane != "" && backend == "sim":
		var programs binaries.Programs
		programs, err = binaries.InFolder(ctx, options.ControlPlane)
		given, flag = programs.Version, "--control-plane "+options.ControlPlane
	case options.NodeImage != "" && backend == "kind":
		given, err = kind.TaggedVersion(options.NodeImage)
		flag = "--node-image " + options.NodeImage
	default:
		given = cmp.Or(asked, binaries.Default)
	}
	switch {
	case err != nil:
		return setting, fmt.Errorf("%s: %w", flag, err)
	case asked.Minor != 0 && given.Minor != 0 && !asked.Covers(given):
		return setting, fmt.Errorf("--kubernetes asks for %s, but %s has %s", asked, flag, given)
	}
	setting.Kubernetes = cmp.Or(given, asked).Minor
	return setting, nil
}
