package explore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// inputs is a digest that changes with the settings, the scenarios, and the files that they name.
func inputs(ctx context.Context, session *campaign.Session, trials []trial) string {
	lines := []string{fmt.Sprint(campaign.Version(), session.Backend, session.Cluster.Kubernetes, session.Cluster.ControlPlane, session.Cluster.NodeImage, session.Seed)}
	seen := map[*subject]bool{}
	for _, t := range trials {
		if seen[t.subject] {
			continue
		}
		seen[t.subject] = true
		// The clean runs have shown that neither fails.
		text, _ := t.bound.Marshal(session.Out)
		images, _ := image.Build(ctx, t.bound.Images, session.Cluster.Log)
		lines = append(lines, string(text))
		paths := filesOf(t.bound.Steps)
		for _, built := range images {
			paths = append(paths, built.Binary, built.Archive)
			paths = slices.AppendSeq(paths, maps.Values(built.Files))
		}
		for _, path := range paths {
			lines = append(lines, digests(path)...)
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, lines)))
}

func filesOf(steps []scenario.Step) []string {
	var paths []string
	for _, step := range steps {
		if step.Apply != nil {
			paths = append(paths, step.Apply.Path)
		}
		install := step.Install
		if step.Upgrade != nil {
			install = step.Upgrade
		}
		if install == nil {
			continue
		}
		paths = append(paths, install.Manifests...)
		if install.Helm != nil {
			paths = append(paths, install.Helm.Chart)
		}
		if install.OLM != nil {
			paths = append(paths, install.OLM.Bundle)
		}
		for _, word := range install.Run {
			if !filepath.IsAbs(word) {
				word = filepath.Join(install.Dir, word)
			}
			if info, err := os.Stat(word); err == nil && !info.IsDir() {
				paths = append(paths, word)
			}
		}
	}
	return paths
}

// digests has one for each file at or under root that can be read. Their times
// would not do: a build or a checkout renews those.
func digests(root string) []string {
	var lines []string
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			lines = append(lines, fmt.Sprintf("%x", sha256.Sum256(content)))
		}
		return nil
	})
	return lines
}
