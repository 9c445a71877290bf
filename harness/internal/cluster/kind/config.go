package kind

import (
	"archive/tar"
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

const (
	podSubnet     = "10.244.0.0/16"
	serviceSubnet = "10.96.0.0/16"
	dropInsDir    = "containerd.service.d"
)

//go:embed boot
var boot embed.FS

// builtKubelet suits the built node image, whose containerd manages cgroups itself.
const builtKubelet = "kind: KubeletConfiguration\ncgroupDriver: cgroupfs\noomScoreAdj: 0\n"

// quickRestarts is known to Kubernetes 1.32 and later.
const quickRestarts = `kind: KubeletConfiguration
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 1s}
`

// readMirrors makes containerd before 2.2 read certs.d, without which it would
// pull a published image in place of a made one. kind applies the patch whose
// version is that of the image's configuration.
var readMirrors = []string{
	"version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '/etc/containerd/certs.d'",
	"version = 3\n[plugins.'io.containerd.cri.v1.images'.registry]\nconfig_path = '/etc/containerd/certs.d'",
}

// noLookups is an offline node's nsswitch.conf. The official image's entry point
// looks up a name before the firewall is there, and Docker would pass that on.
const noLookups = "hosts: files\n"

// size is what a run needs of a cluster that cannot be changed later.
type size struct {
	workers int
	// trees are the folders of this machine that images borrow.
	trees []string
}

func sizeFor(spec cluster.Spec) size {
	var trees []string
	for _, image := range spec.Images {
		trees = append(trees, image.Trees...)
	}
	slices.Sort(trees)
	return size{workers: len(workersOf(spec.Nodes)), trees: slices.Compact(trees)}
}

func (s size) covers(other size) bool {
	return s.workers >= other.workers && !slices.ContainsFunc(other.trees, func(tree string) bool { return !slices.Contains(s.trees, tree) })
}

// kindConfig describes a cluster whose nodes share the folder shared of the engine's machine.
func (s *kindCluster) kindConfig(size size, shared string) (*v1alpha4.Cluster, error) {
	image := s.image
	patches, err := boot.ReadFile("boot/kubeadm.yaml")
	if err != nil {
		return nil, err
	}
	node := v1alpha4.Node{
		Role: v1alpha4.WorkerRole, Image: image.name,
		ExtraMounts: []v1alpha4.Mount{
			{HostPath: shared, ContainerPath: wire.Shared},
			{HostPath: path.Join(shared, dropInsDir), ContainerPath: "/etc/systemd/system/" + dropInsDir},
		},
	}
	if s.offline {
		node.ExtraMounts = append(node.ExtraMounts, v1alpha4.Mount{HostPath: path.Join(shared, "nsswitch.conf"), ContainerPath: "/etc/nsswitch.conf", Readonly: true})
	}
	for _, tree := range size.trees {
		node.ExtraMounts = append(node.ExtraMounts, v1alpha4.Mount{HostPath: tree, ContainerPath: wire.Machine + tree, Readonly: true})
	}
	controlPlane := node
	controlPlane.Role = v1alpha4.ControlPlaneRole
	controlPlane.ExtraPortMappings = []v1alpha4.PortMapping{{ContainerPort: wire.RelayPort, ListenAddress: "127.0.0.1"}}
	config := &v1alpha4.Cluster{
		Nodes:                []v1alpha4.Node{controlPlane},
		Networking:           v1alpha4.Networking{PodSubnet: podSubnet, ServiceSubnet: serviceSubnet, DisableDefaultCNI: image.built},
		KubeadmConfigPatches: strings.Split(string(patches), "---\n"),
	}
	for range size.workers {
		config.Nodes = append(config.Nodes, node)
	}
	if image.built {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, builtKubelet)
	} else {
		config.ContainerdConfigPatches = readMirrors
	}
	if image.version.Minor >= 32 {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, quickRestarts)
	}
	return config, nil
}

// sharedFiles is an archive of what the nodes find in their shared folder when they boot.
func (s *kindCluster) sharedFiles() (*bytes.Buffer, error) {
	var archive bytes.Buffer
	var errs []error
	w := tar.NewWriter(&archive)
	must := func(content []byte, err error) []byte {
		errs = append(errs, err)
		return content
	}
	add := func(name string, mode int64, content []byte) {
		header := &tar.Header{Name: strings.TrimPrefix(name, wire.Shared+"/"), Mode: mode, Size: int64(len(content))}
		errs = append(errs, w.WriteHeader(header))
		_, err := w.Write(content)
		errs = append(errs, err)
	}
	add(wire.Agent, 0o755, must(os.ReadFile(s.agent)))
	add("prepare-node", 0o755, must(boot.ReadFile("boot/prepare-node")))
	add("pod-network", 0o755, must(boot.ReadFile("boot/pod-network")))
	add(dropInsDir+"/seatrial.conf", 0o644, must(boot.ReadFile("boot/containerd.conf")))
	add("nsswitch.conf", 0o644, []byte(noLookups))
	add(wire.TokenFile, 0o600, []byte(s.token))
	add("auth/tokens.csv", 0o600, []byte(s.token+",seatrial,seatrial,system:masters\n"))
	add("settings", 0o644, fmt.Appendf(nil, "built=%t\noffline=%t\ncontrol_plane=%s\nregistry_port=%d\npod_subnet=%s\nservice_subnet=%s\n",
		s.image.built, s.offline, s.controlPlaneName(), wire.RegistryPort, podSubnet, serviceSubnet))
	return &archive, errors.Join(append(errs, w.Close())...)
}
