package binaries

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// etcdVersion is the one that the modules pin. It serves every supported Kubernetes.
const etcdVersion = "v3.7.4"

// site is where a project publishes its binaries.
type site struct{ variable, official string }

var (
	kubernetesSite = site{"SEATRIAL_KUBERNETES_MIRROR", "https://dl.k8s.io"}
	etcdSite       = site{"SEATRIAL_ETCD_MIRROR", "https://github.com/etcd-io/etcd/releases/download"}
)

func (s site) mirror() string {
	return strings.TrimRight(strings.TrimSpace(os.Getenv(s.variable)), "/")
}

func (s site) url(parts ...string) string {
	return cmp.Or(s.mirror(), s.official) + "/" + path.Join(parts...)
}

// errNotCached is the answer of releases that may not download.
var errNotCached = errors.New("it is not in the cache")

// releases are the projects' own binaries for Linux, as the cache keeps them.
type releases struct {
	online bool
	log    *slog.Logger
}

func releaseDir(name, version string) string {
	return filepath.Join("releases", "linux-"+runtime.GOARCH, name+"-"+version)
}

func (r releases) cached(ctx context.Context, name, version string, fill func(dir string) error) (string, error) {
	return Cached(ctx, releaseDir(name, version), r.log, func(dir, _ string) error {
		if !r.online {
			return errNotCached
		}
		return fill(dir)
	})
}

// controlPlane has a folder for each program, so that a whole one is never fetched again.
func (r releases) controlPlane(ctx context.Context, wanted Version) (Programs, error) {
	version, err := r.resolve(ctx, wanted)
	if err != nil {
		return Programs{}, err
	}
	programs := Programs{Version: version, Paths: map[string]string{}}
	for _, name := range kubernetesPrograms {
		dir, err := r.cached(ctx, name, version.String(), func(dir string) error {
			url := kubernetesSite.url("release", version.String(), "bin/linux", runtime.GOARCH, name)
			file, err := download(ctx, url, url+".sha256", r.log)
			if err != nil {
				return err
			}
			return os.Rename(file, filepath.Join(dir, name))
		})
		if err != nil {
			return Programs{}, err
		}
		programs.Paths[name] = filepath.Join(dir, name)
	}
	return programs, nil
}

// resolve prefers the newest patch in the cache, so that a version stays what it was.
func (r releases) resolve(ctx context.Context, wanted Version) (Version, error) {
	if wanted.IsExact() {
		return wanted, nil
	}
	cache, err := CacheDir()
	if err != nil {
		return wanted, err
	}
	prefix := filepath.Join(cache, releaseDir(kubernetesPrograms[len(kubernetesPrograms)-1], ""))
	entries, _ := os.ReadDir(filepath.Dir(prefix)) // a new cache has none
	newest := wanted
	for _, entry := range entries {
		if v, ok := readVersion(strings.TrimPrefix(entry.Name(), filepath.Base(prefix))); ok && wanted.Covers(v) && v.patch > newest.patch {
			newest = v
		}
	}
	switch {
	case newest.IsExact():
		return newest, nil
	case !r.online:
		return wanted, errNotCached
	}
	marker := "stable-" + wanted.String() + ".txt"
	text, err := getText(ctx, kubernetesSite.url("release", marker))
	if err != nil {
		return wanted, err
	}
	if v, ok := readVersion(text); ok && v.IsExact() && wanted.Covers(v) {
		return v, nil
	}
	return wanted, fmt.Errorf("%s names no release of %s", marker, wanted)
}

func (r releases) etcd(ctx context.Context) (string, error) {
	dir, err := r.cached(ctx, etcd, etcdVersion, func(dir string) error {
		folder := "etcd-" + etcdVersion + "-linux-" + runtime.GOARCH
		archive, err := download(ctx, etcdSite.url(etcdVersion, folder+".tar.gz"), etcdSite.url(etcdVersion, "SHA256SUMS"), r.log)
		if err != nil {
			return err
		}
		return errors.Join(extract(archive, path.Join(folder, etcd), filepath.Join(dir, etcd)), os.Remove(archive))
	})
	return filepath.Join(dir, etcd), err
}

// extract writes one program of a compressed archive to a file.
func extract(archive, member, to string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("look for %s in its archive: %w", member, err)
		}
		if path.Clean(header.Name) != member {
			continue
		}
		program, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		_, err = io.Copy(program, members)
		return errors.Join(err, program.Close())
	}
}
