package binaries

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
)

// Ship builds the program into a release archive's folder, which has seatrial
// at its top. There Build finds it, as long as the source is the same.
func (p Program) Ship(ctx context.Context, archive string, log *slog.Logger) error {
	folder, err := p.folder()
	if err != nil {
		return err
	}
	dir, err := p.Build(ctx, log)
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(archive, folder), os.DirFS(dir))
}

// shipped returns the program's folder in the release archive that seatrial runs from.
func (p Program) shipped() (dir string, ok bool) {
	self, errSelf := os.Executable()
	self, errLink := filepath.EvalSymlinks(self)
	folder, errKey := p.folder()
	dir = filepath.Join(filepath.Dir(self), folder)
	_, errMissing := os.Stat(filepath.Join(dir, p.Name))
	return dir, errors.Join(errSelf, errLink, errKey, errMissing) == nil
}

// atHand is Build for a program that need not be compiled.
func (p Program) atHand(ctx context.Context, log *slog.Logger) (dir string, ok bool) {
	dir, err := p.find(ctx, log, func(_, _ string) error { return errNotCached })
	return dir, err == nil
}

// IsAtHand reports whether Build would compile nothing.
func (p Program) IsAtHand(ctx context.Context) bool {
	_, ok := p.atHand(ctx, slog.New(slog.DiscardHandler))
	return ok
}
