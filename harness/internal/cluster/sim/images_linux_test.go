package sim

import (
	"archive/tar"
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// imagesWithFiles are "command", "script" and "archive".
func imagesWithFiles(t testing.TB) cluster.Images {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(dir+"/app", 0o755))
	for file, script := range map[string]string{"app/main.sh": `echo "main $*" | tee /opt/app/state; exec sleep 1000`, "check": "echo healthy"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte("#!/bin/sh\n"+script), 0o755))
	}
	t.Cleanup(func() { assert.NoFileExists(t, dir+"/app/state") })
	files := map[string]string{"/opt/app": dir + "/app", "/usr/local/bin/check": dir + "/check"}
	images, err := image.Build(t.Context(), map[string]scenario.Image{
		"command": {Command: []string{"sh", "main.sh", "own"}, Files: files, WorkingDir: "/opt/app"},
		"script":  {Binary: dir + "/app/main.sh", Files: files},
		"archive": {Archive: writeArchive(t), Env: map[string]string{"WHO": "entry"}},
	}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return images
}

// writeArchive saves an image of this machine's shell, behind an absolute link.
func writeArchive(t testing.TB) string {
	libraries, err := image.Libraries("/bin/sh")
	require.NoError(t, err)
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	require.NoError(t, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "entry", Linkname: "/bin/sh"}))
	require.NoError(t, w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "srv/", Mode: 0o555}))
	for _, file := range append(libraries, "/bin/sh") {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, w.WriteHeader(&tar.Header{Name: file[1:], Mode: 0o755, Size: int64(len(content))}))
		_, _ = w.Write(content)
	}
	require.NoError(t, w.Close())
	saved, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: v1.Config{
		Entrypoint: []string{"/entry", "-c"}, Cmd: []string{`echo $WHAT $WHO in $PWD; [ ! -e /usr/bin/env ]`},
		Env: []string{"WHAT=image", "WHO=image"}, WorkingDir: "/srv",
	}})
	require.NoError(t, err)
	saved, err = mutate.AppendLayers(saved, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, tarball.WriteToFile(path, name.MustParseReference("example.com/saved:1"), saved))
	return path
}

func testCommandAndFiles(t *testing.T, f fixture) {
	for _, c := range []struct{ name, container, state string }{
		{"plain", `image: command, args: [pod]`, "main own pod"},
		{"replaced", `image: command, command: [/manager, pod]`, "main own pod"},
		{"same", `image: command, command: [/bin/sh, /opt/app/main.sh, pod]`, "main pod"},
		{"script", `image: script, command: [/manager, pod]`, "main pod"},
	} {
		f.pod(c.name, `initContainers: [{name: i, image: script, command: [/usr/local/bin/check]}],
			containers: [{name: c, `+c.container+`, readinessProbe: {exec: {command: [check]}}}]`)
		f.await(c.name, ready)
		f.awaitOutput(c.state+"\n", c.name, "cat", "/opt/app/state")
	}
}

func testArchive(t *testing.T, f fixture) {
	f.pod("archive", `restartPolicy: Never, containers: [{name: cmd, image: archive}, {name: args, image: archive, args: ["echo args"]}]`)
	f.await("archive", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	assert.Equal(t, "image entry in /srv\n", f.logs("archive", corev1.PodLogOptions{Container: "cmd"}))
	assert.Equal(t, "args\n", f.logs("archive", corev1.PodLogOptions{Container: "args"}))
}
