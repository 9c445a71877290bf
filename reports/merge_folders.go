package reports

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/reports/internal/atomicfile"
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
		for n := 2; taken[dir]; n++ {
			dir = fmt.Sprintf("%s-%d", move.run.Dir, n)
		}
		move.run.Dir, taken[dir] = dir, true
		if err := copyFolder(filepath.Join(out, dir), move.from); err != nil {
			return fmt.Errorf("run %s: %w", move.run.ID, err)
		}
	}
	return nil
}

// copyFolder differs from os.CopyFS in that it replaces files, keeps private ones
// private, and leaves links out.
func copyFolder(to, from string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return atomicfile.Write(filepath.Join(to, name), info.Mode().Perm(), func(w io.Writer) error {
			file, err := source.Open(name)
			if err != nil {
				return err
			}
			_, err = io.Copy(w, file)
			return errors.Join(err, file.Close())
		})
	})
}
