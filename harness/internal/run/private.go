package run

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/seatrial/seatrial/harness/internal/plumbing/scratch"
)

// privateFolders hold the credentials of one run each.
const privateFolders scratch.Kind = "run"

// Sweep removes the credentials that killed runs have left on disk.
func Sweep(log *slog.Logger) error { return privateFolders.Sweep(log) }

func (r *run) makePrivate() error {
	folder, err := privateFolders.New()
	if err != nil {
		return err
	}
	r.private = folder.Name()
	r.onClose(func(context.Context) error { return errors.Join(os.RemoveAll(r.private), folder.Close()) })
	return nil
}
