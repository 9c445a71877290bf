// Package binaries gets the programs of a cluster: from seatrial's release
// archive, from their projects' releases, or by building pinned modules that
// seatrial carries with it. It keeps them in the user's cache.
package binaries

import (
	"embed"
	"io/fs"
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

// ControlPlane is etcd and Default's control plane in one file, with a link for each.
func ControlPlane(goos string) Program {
	return Program{
		Name: "controlplane", Title: "the Kubernetes control plane", Source: module("kubernetes"),
		Aliases: append([]string{etcd}, kubernetesPrograms...),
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
