package binaries

import "runtime"

const containerdVersion = "v2.4.2"

// Node lists every program of a Linux node: the control plane, the node's own
// Kubernetes programs, containerd and CoreDNS.
func Node() []Program {
	containerd := []string{"github.com/containerd/containerd/v2/version.Version=" + containerdVersion}
	list := []Program{
		ControlPlane("linux"),
		{
			Name: "node", Title: "the kubelet and kubeadm", Source: module("kubernetes"), Stamps: kubernetesStamps(),
			Aliases: []string{"kubelet", "kube-proxy", "kubeadm", "kubectl"},
		},
		{Name: "containerd", Title: "containerd", Source: module("runtime"), Stamps: containerd, Aliases: []string{"ctr"}},
		{Name: "containerd-shim-runc-v2", Title: "containerd's shim", Source: module("runtime"), Stamps: containerd},
		{Name: "coredns", Title: "CoreDNS", Source: module("runtime")},
	}
	for i := range list {
		list[i].OS, list[i].Arch = "linux", runtime.GOARCH
	}
	return list
}
