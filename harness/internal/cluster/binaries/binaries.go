// Package binaries builds the programs of a cluster from pinned modules that
// seatrial carries with it, and keeps them in the user's cache.
package binaries

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"runtime"
	"strings"
)

// KubernetesVersion is the release that the modules pin.
const KubernetesVersion = "v1.37.2"

// The files end in .txt because a folder with a go.mod would be left out of
// seatrial's own module.
//
//go:embed modules
var modules embed.FS

// ControlPlane returns a folder that holds etcd, kube-apiserver,
// kube-controller-manager and kube-scheduler for this machine.
func ControlPlane(ctx context.Context, log *slog.Logger) (dir string, err error) {
	return controlPlane(runtime.GOOS).Build(ctx, log)
}

func controlPlane(goos string) Program {
	return Program{
		Name: "controlplane", Title: "the Kubernetes control plane", Source: module("kubernetes"),
		Aliases: []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"},
		Stamps:  kubernetesStamps(), OS: goos, Arch: runtime.GOARCH,
	}
}

func kubernetesStamps() []string {
	parts := strings.Split(strings.TrimPrefix(KubernetesVersion, "v"), ".")
	var stamps []string
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		stamps = append(stamps, pkg+".gitVersion="+KubernetesVersion, pkg+".gitMajor="+parts[0], pkg+".gitMinor="+parts[1])
	}
	return stamps
}

func module(name string) fs.FS {
	source, err := fs.Sub(modules, "modules/"+name)
	if err != nil {
		panic(err)
	}
	return source
}
