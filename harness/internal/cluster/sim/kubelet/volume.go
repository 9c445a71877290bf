package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DisksPath is where every node sees the disks that the harness provisions.
const DisksPath = "/var/lib/seatrial/disks"

// volume is a pod's volume. Only a pod with a program has it on disk.
type volume struct {
	dir      string
	readOnly bool
	// files is what a projection last wrote, and tokens what it was issued.
	files  map[string]file
	tokens map[string]token
}

// HostPath is where a node's path really is: in the cluster's folder.
func (k *Kubelet) HostPath(node, onNode string) string {
	onNode = path.Join("/", onNode)
	if disk, ok := strings.CutPrefix(onNode, DisksPath+"/"); ok {
		return filepath.Join(k.Dir, "disks", disk)
	}
	return filepath.Join(k.Dir, "nodes", node, onNode)
}

// mountVolumes sets up each volume that a container uses, or brings it up to date.
func (p *pod) mountVolumes(ctx context.Context) error {
	used := map[string]bool{}
	for _, slots := range [][]*slot{p.inits, p.apps} {
		for _, s := range slots {
			for _, mount := range s.spec().VolumeMounts {
				used[mount.Name] = true
			}
			for _, device := range s.spec().VolumeDevices {
				used[device.Name] = true
			}
		}
	}
	var first error
	for _, spec := range p.object.Spec.Volumes {
		if !used[spec.Name] {
			continue
		}
		if err := p.mountVolume(ctx, spec); err != nil {
			first = cmp.Or(first, fmt.Errorf("MountVolume.SetUp failed for volume %q : %w", spec.Name, err))
		}
	}
	return first
}

func (p *pod) mountVolume(ctx context.Context, spec corev1.Volume) (err error) {
	v, mounted := p.volumes[spec.Name]
	if !mounted {
		v = &volume{dir: filepath.Join(p.dir, "volumes", spec.Name)}
	}
	switch projected := projectionOf(spec.VolumeSource); {
	case projected != nil:
		v.readOnly = true
		err = p.project(ctx, v, projected)
	case mounted:
	case spec.PersistentVolumeClaim != nil:
		v.readOnly = spec.PersistentVolumeClaim.ReadOnly
		err = p.mountPVC(ctx, v, spec.PersistentVolumeClaim.ClaimName)
	case spec.Ephemeral != nil:
		err = p.mountPVC(ctx, v, p.object.Name+"-"+spec.Name)
	case !p.real:
	case spec.HostPath != nil:
		v.dir = p.HostPath(p.node.name, spec.HostPath.Path)
		err = makeHostPath(v.dir, spec.HostPath.Type)
	default:
		err = os.MkdirAll(v.dir, 0o777)
	}
	if err == nil {
		p.volumes[spec.Name] = v
	}
	return err
}

func (p *pod) mountPVC(ctx context.Context, v *volume, name string) error {
	pvc, err := p.pvc(ctx, name)
	if err != nil {
		return err
	}
	if pvc.Status.Phase != corev1.ClaimBound {
		return fmt.Errorf("PVC %s/%s is not bound", pvc.Namespace, name)
	}
	if !p.real {
		return nil
	}
	bound, err := p.Client.CoreV1().PersistentVolumes().Get(ctx, pvc.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	onNode := path.Join(DisksPath, bound.Name)
	if source := bound.Spec.HostPath; source != nil {
		onNode = source.Path
	} else if source := bound.Spec.Local; source != nil {
		onNode = source.Path
	}
	v.dir = p.HostPath(p.node.name, onNode)
	return os.MkdirAll(v.dir, 0o777)
}

func makeHostPath(path string, kind *corev1.HostPathType) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if kind == nil || *kind != corev1.HostPathFile && *kind != corev1.HostPathFileOrCreate {
		return os.MkdirAll(path, 0o777)
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666))
}

// subPath returns the real path of a part of the volume, which is a new folder
// if it did not exist. No link may lead it out of the volume.
func (v *volume) subPath(part string) (string, error) {
	if part == "" {
		return v.dir, nil
	}
	root, err := os.OpenRoot(v.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := root.Stat(part); err != nil {
		if err := root.MkdirAll(part, 0o777); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(filepath.Join(v.dir, part))
}
