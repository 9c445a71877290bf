package artifact

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Prepare makes a run's folder, free of what an earlier run wrote there.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return Clear(dir)
}

// Clear removes the files that a run writes, and no others.
func Clear(dir string) error {
	var errs []error
	for _, pattern := range []string{history.FileName, "events.txt", "objects.yaml", "logs/*.log", "cluster/*.log"} {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		errs = append(errs, err)
		for _, name := range names {
			errs = append(errs, os.Remove(filepath.Join(dir, name)))
		}
	}
	return errors.Join(errs...)
}
