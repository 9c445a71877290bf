package nodeimage

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// masked units would change the host's kernel, clock or terminals.
var masked = []string{
	"getty.target", "console-getty.service", "proc-sys-fs-binfmt_misc.automount", "systemd-binfmt.service",
	"systemd-modules-load.service", "systemd-pstore.service", "systemd-random-seed.service", "systemd-sysctl.service",
	"systemd-journald-audit.socket", "systemd-remount-fs.service", "modprobe@.service", "timers.target",
	"sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
}

// contents is all that goes into the image.
type contents struct {
	debian   string   // an archive
	programs []string // folders
	images   []byte
	sandbox  string
}

// write writes the image's file system as one archive.
func (c contents) write(to io.Writer) error {
	w := tar.NewWriter(to)
	errs := []error{copyDebian(w, c.debian)}
	for _, dir := range c.programs {
		errs = append(errs, copyPrograms(w, dir))
	}
	add := func(name string, content []byte) {
		mode := int64(0o644)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o755
		}
		errs = append(errs, copyEntry(w, &tar.Header{Name: name, Mode: mode, Size: int64(len(content))}, bytes.NewReader(content)))
	}
	link := func(name, target string) {
		errs = append(errs, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}))
	}
	err := eachFile(func(name string, content []byte) {
		add(name, bytes.ReplaceAll(content, []byte("${sandbox}"), []byte(c.sandbox)))
	})
	add("kind/version", []byte(binaries.KubernetesVersion))
	add("kind/images.tar", c.images)
	link("etc/systemd/system/default.target", "multi-user.target")
	for _, unit := range masked {
		link("etc/systemd/system/"+unit, "/dev/null")
	}
	return errors.Join(append(errs, err, w.Close())...)
}

func copyEntry(w *tar.Writer, header *tar.Header, content io.Reader) error {
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}

func copyDebian(w *tar.Writer, archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for r := tar.NewReader(file); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if unwanted(path.Clean(header.Name)) {
			continue
		}
		if err := copyEntry(w, header, r); err != nil {
			return err
		}
	}
}

// unwanted are devices, which a rootless engine cannot unpack, and the services
// that Debian starts by default.
func unwanted(name string) bool {
	return strings.HasPrefix(name, "dev/") || strings.HasPrefix(name, "etc/systemd/system/") ||
		strings.Contains(name, "/multi-user.target.wants/")
}

func copyPrograms(w *tar.Writer, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyProgram(w, os.DirFS(dir), entry); err != nil {
			return err
		}
	}
	return nil
}

func copyProgram(w *tar.Writer, dir fs.FS, entry fs.DirEntry) error {
	header := &tar.Header{Name: "usr/bin/" + entry.Name(), Mode: 0o755}
	if target, err := fs.ReadLink(dir, entry.Name()); err == nil {
		header.Typeflag, header.Linkname = tar.TypeSymlink, target
		return w.WriteHeader(header)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	file, err := dir.Open(entry.Name())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	header.Size = info.Size()
	return copyEntry(w, header, file)
}
