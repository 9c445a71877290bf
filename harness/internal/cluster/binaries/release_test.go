package binaries

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mirror is laid out as the download sites of Kubernetes and etcd are.
type mirror struct {
	files map[string]string
	// cutAt, if set, breaks each reply for a program after so many bytes.
	cutAt    int
	noRanges bool

	mu   sync.Mutex
	sent int
}

func programPath(version, name string) string {
	return fmt.Sprintf("/k8s/release/%s/bin/linux/%s/%s", version, runtime.GOARCH, name)
}

func contentOf(version, name string) string { return strings.Repeat(name+" "+version+"\n", 100) }

func startMirror(t *testing.T) *mirror {
	if runtime.GOOS != "linux" {
		t.Skip("Kubernetes publishes its control plane for Linux alone")
	}
	m := &mirror{files: map[string]string{"/k8s/release/stable-1.24.txt": "v1.24.17\n"}}
	sum := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	for _, version := range []string{"v1.24.3", "v1.24.17", KubernetesVersion} {
		for _, name := range kubernetesPrograms {
			path, content := programPath(version, name), contentOf(version, name)
			m.files[path], m.files[path+".sha256"] = content, sum(content)
		}
	}
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	members := tar.NewWriter(compressed)
	folder := "etcd-" + etcdVersion + "-linux-" + runtime.GOARCH
	for _, name := range []string{"etcdctl", "etcd"} {
		require.NoError(t, members.WriteHeader(&tar.Header{Name: folder + "/" + name, Size: int64(len(name))}))
		_, _ = members.Write([]byte(name))
	}
	require.NoError(t, errors.Join(members.Close(), compressed.Close()))
	m.files["/etcd/"+etcdVersion+"/"+folder+".tar.gz"] = archive.String()
	m.files["/etcd/"+etcdVersion+"/SHA256SUMS"] = fmt.Sprintf("%s  etcd-other.zip\n%s  %s.tar.gz\n", sum("other"), sum(archive.String()), folder)

	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	t.Setenv(kubernetesSite.variable, server.URL+"/k8s/")
	t.Setenv(etcdSite.variable, server.URL+"/etcd")
	t.Setenv("PATH", "") // nothing may be compiled
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, ok := m.files[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if m.noRanges {
		r.Header.Del("Range")
	}
	reply := httptest.NewRecorder()
	http.ServeContent(reply, r, "", time.Time{}, strings.NewReader(content))
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	if strings.HasSuffix(r.URL.Path, "kube-apiserver") {
		if m.cutAt > 0 {
			reply.Body.Truncate(min(m.cutAt, reply.Body.Len()))
		}
		m.sent += reply.Body.Len()
	}
	_, _ = reply.Body.WriteTo(w)
}

func source(t *testing.T, version string) Source {
	v, err := ParseVersion(version)
	require.NoError(t, err)
	return Source{Version: v}
}

func requireRelease(t *testing.T, source Source, version string) {
	t.Helper()
	programs, err := source.Get(t.Context(), quiet)
	require.NoError(t, err)
	assert.Equal(t, version, programs.Version.String())
	require.Len(t, programs.Paths, 4)
	for name, path := range programs.Paths {
		want := contentOf(version, name)
		if name == etcd {
			want = name
		}
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
		_, err = exec.LookPath(path)
		assert.NoError(t, err)
	}
}

func TestReleasesAreDownloadedOnce(t *testing.T) {
	m := startMirror(t)
	offline := source(t, "1.24")
	offline.Offline = true
	_, err := offline.Get(t.Context(), quiet)
	require.ErrorContains(t, err, "get Kubernetes 1.24: it is not in the cache, and offline")
	require.Zero(t, m.sent)

	requireRelease(t, Source{}, KubernetesVersion)
	requireRelease(t, source(t, "1.24"), "v1.24.17")
	requireRelease(t, source(t, "v1.24.3"), "v1.24.3")
	_, err = source(t, "v1.24.99").Get(t.Context(), quiet)
	require.ErrorContains(t, err, "404 Not Found")

	clear(m.files)
	requireRelease(t, offline, "v1.24.17")
	requireRelease(t, Source{Offline: true}, KubernetesVersion)
	_, err = Source{}.Describe(t.Context(), quiet)
	assert.NoError(t, err)
	left, _ := filepath.Glob(filepath.Join(os.Getenv("SEATRIAL_CACHE"), "downloads", "*"))
	assert.Empty(t, left)
}

func TestDownloadResumes(t *testing.T) {
	m := startMirror(t)
	m.cutAt = 150 // more breaks than one call bears
	_, err := source(t, "v1.24.3").Get(t.Context(), quiet)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	requireRelease(t, source(t, "v1.24.3"), "v1.24.3")
	assert.Len(t, contentOf("v1.24.3", "kube-apiserver"), m.sent, "no byte is sent twice")
}

func TestDownloadStartsAgainIfItCannotResume(t *testing.T) {
	for name, spoil := range map[string]func(m *mirror, part string){
		"no ranges":    func(m *mirror, _ string) { m.noRanges = true },
		"damaged part": func(_ *mirror, part string) { require.NoError(t, os.WriteFile(part, []byte("junk"), 0o755)) },
	} {
		t.Run(name, func(t *testing.T) {
			m := startMirror(t)
			m.cutAt = 10
			_, err := source(t, "v1.24.3").Get(t.Context(), quiet)
			require.Error(t, err)
			parts, _ := filepath.Glob(filepath.Join(os.Getenv("SEATRIAL_CACHE"), "downloads", "*"))
			require.Len(t, parts, 1)
			m.cutAt = 0
			spoil(m, parts[0])
			requireRelease(t, source(t, "v1.24.3"), "v1.24.3")
		})
	}
}

func TestAChangedFileIsRefused(t *testing.T) {
	m := startMirror(t)
	path := programPath(KubernetesVersion, "kube-scheduler")
	good := m.files[path]
	m.files[path] = "changed"
	_, err := Source{}.Get(t.Context(), quiet)
	require.ErrorIs(t, err, errChecksum)
	m.files[path] = good
	requireRelease(t, Source{}, KubernetesVersion)
}

func TestVersions(t *testing.T) {
	for text, want := range map[string]string{"1.21": "1.21", "v1.24": "1.24", "1.24.3": "v1.24.3", "v1.37.0": "v1.37.0"} {
		v, err := ParseVersion(text)
		require.NoError(t, err)
		assert.Equal(t, want, v.String())
	}
	for text, want := range map[string]string{
		"1.20": "version 1.20 of Kubernetes is not supported; use 1.21 to", "v1.99.0": "v1.99.0 of Kubernetes is not supported",
		"latest": `"latest" is not a version`, "2.24": "is not a version", "1.24.3/../x": "is not a version",
	} {
		_, err := ParseVersion(text)
		assert.ErrorContains(t, err, want)
	}
	v, err := ParseBuild("v1.29.4-eks-49c6de4")
	require.NoError(t, err)
	assert.Equal(t, "v1.29.4", v.String())
}
