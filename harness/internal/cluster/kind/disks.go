package kind

import (
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// disksDir is seen by every node. A volume's node affinity is what ties it to one.
const disksDir = wire.Shared + "/disks"

func diskPath(name string) (string, error) {
	if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
		return "", fmt.Errorf("disk name %q: %s", name, strings.Join(faults, "; "))
	}
	return path.Join(disksDir, name), nil
}

func (l *lease) CreateDisk(ctx context.Context, name, _ string) (corev1.PersistentVolumeSource, error) {
	dir, err := diskPath(name)
	if err == nil {
		_, err = l.controlPlane.run(ctx, "mkdir", "--parents", "--mode=0777", dir)
	}
	return corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}}, err
}

func (l *lease) DeleteDisk(ctx context.Context, name string) error {
	dir, err := diskPath(name)
	if err == nil {
		_, err = l.controlPlane.run(ctx, "rm", "-rf", dir)
	}
	return err
}
