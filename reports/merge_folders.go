package reports

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// gatherFolders brings each run's folder under out, and points its Dir there. A
// folder that is gone, or that is not inside its report's, is forgotten.
func gatherFolders(out string, parts []part) error {
	type move struct {
		run  *Run
		from string
	}
	var moves []move
	taken := map[string]bool{}
	for _, part := range parts {
		for i := range part.Runs {
			run := &part.Runs[i]
			from := filepath.Join(part.dir, run.Dir)
			if info, err := os.Lstat(from); err != nil || !info.IsDir() || from == part.dir || !filepath.IsLocal(run.Dir) {
				run.Dir = ""
			} else if inside, err := filepath.Rel(out, from); err == nil && filepath.IsLocal(inside) {
				run.Dir = filepath.ToSlash(inside)
				taken[run.Dir] = true
			} else {
				moves = append(moves, move{run, from})
			}
		}
	}
	for _, move := range moves {
		dir := move.run.Dir
		for n := 2; taken[dir] || !vacant(out, dir, move.from); n++ {
			dir = fmt.Sprintf("%s-%d", move.run.Dir, n)
		}
		move.run.Dir, taken[dir] = dir, true
		if err := copyFolder(filepath.Join(out, dir), move.from); err != nil {
			return fmt.Errorf("run %s: %w", move.run.ID, err)
		}
	}
	return nil
}

// vacant reports whether a run's files can be copied to dir under out without
// replacing the user's, and without mingling with those of an earlier run.
func vacant(out, dir, from string) bool {
	to := filepath.Join(out, dir)
	if _, err := os.Lstat(to); err != nil {
		return true
	}
	return runFolder.MatchString(dir) && fs.WalkDir(os.DirFS(to), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = os.Lstat(filepath.Join(from, name))
		}
		return err
	}) == nil
}

// copyFolder differs from os.CopyFS in that it replaces files, keeps private ones
// private, and leaves links out.
func copyFolder(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return copyFile(filepath.Join(to, name), filepath.Join(from, name))
	})
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	// Runs share histories by hard links, so one is never written in place.
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}
