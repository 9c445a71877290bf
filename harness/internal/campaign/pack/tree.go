package pack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// tree is a folder that becomes the image's root.
type tree string

func (t tree) at(path string) string { return filepath.Join(string(t), path) }

// addScenarios ends by validating the copy, so that a forgotten file is named
// here and not in a pod.
func (t tree) addScenarios(ctx context.Context, o Order) error {
	cases, err := o.Selection.Cases()
	if err != nil {
		return err
	}
	copied := o.Selection
	copied.Paths = nil
	for i, path := range slices.Concat(o.Selection.Paths, o.With) {
		to, err := place(path)
		if err != nil {
			return err
		}
		if err := t.addAll(path, to); err != nil {
			return err
		}
		if i < len(o.Selection.Paths) {
			copied.Paths = append(copied.Paths, t.at(to))
		}
	}
	entries := map[string]scenario.Image{} // by path, so that each program is added once
	for _, c := range cases {
		s, err := c.Bind(scenario.Setting{Namespace: "default", Backend: o.Selection.Setting.Backend, Offline: o.Selection.Setting.Offline})
		if err != nil {
			return err
		}
		for pattern, entry := range s.Images {
			if len(entry.Command) > 0 {
				return fmt.Errorf("image %s: a command needs this machine's programs, which are not packed; give it an archive", pattern)
			}
			if path := entry.Go + entry.Binary; path != "" {
				entries[path] = entry
			}
		}
	}
	built, err := image.Build(ctx, entries, o.Log)
	if err != nil {
		return err
	}
	for _, b := range built {
		if err := t.addEntry(entries[b.Pattern], b.Binary); err != nil {
			return err
		}
	}
	if _, err := copied.Cases(); err != nil {
		return fmt.Errorf("the image would lack files; add them with --with:\n%s", strings.ReplaceAll(err.Error(), t.at(workDir)+"/", ""))
	}
	return nil
}

// place returns where a path of this machine is in the image.
func place(path string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	absolute, _ := filepath.Abs(path) // it fails only as Getwd does
	inside, err := filepath.Rel(here, absolute)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is outside the working directory; pack from a folder that holds it", path)
	}
	return filepath.Join(workDir, inside), nil
}

func (t tree) addEntry(entry scenario.Image, binary string) error {
	to, err := place(entry.Go + entry.Binary)
	if err != nil {
		return err
	}
	if entry.Go == "" {
		return t.addProgram(binary, to)
	}
	// The entry's own path must exist, though nothing is read from it.
	if info, statErr := os.Stat(entry.Go); statErr == nil && info.IsDir() {
		err = os.MkdirAll(t.at(to), 0o755)
	} else {
		err = t.add(entry.Go, to)
	}
	return errors.Join(err, t.add(binary, filepath.Join(to+image.Prebuilt, filepath.Base(binary))))
}

// addProgram also adds the libraries that it loads, each where this machine has it.
func (t tree) addProgram(binary, to string) error {
	libraries, err := image.Libraries(binary)
	errs := []error{err, t.add(binary, to)}
	for _, library := range libraries {
		errs = append(errs, t.add(library, library))
	}
	return errors.Join(errs...)
}

// addAll adds a file, or a folder without the dot-folders in it, such as .git.
func (t tree) addAll(from, to string) error {
	if info, err := os.Stat(from); err != nil || !info.IsDir() {
		return t.add(from, to)
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			return t.add(filepath.Join(from, name), filepath.Join(to, name))
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return os.MkdirAll(t.at(filepath.Join(to, name)), 0o755)
	})
}

// add copies a file, or the file that a link leads to.
func (t tree) add(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, nor a link to one", from)
	}
	if err := os.MkdirAll(filepath.Dir(t.at(to)), 0o755); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(t.at(to), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
