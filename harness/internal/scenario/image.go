package scenario

import (
	"path"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

func (i *Image) finish(d *decoder, n *yamltree.Node, key string) {
	switch d.oneOf(n, key, "go", "binary", "command", "stub", "archive", "registry") {
	case "command":
		d.filled(n, "command")
	case "stub", "archive", "registry":
		d.refuse(n, "go only with go, binary or command", "files")
		d.refuse(n, "goes only with go, binary or command", "workingDir")
	}
	if i.WorkingDir != "" && !path.IsAbs(i.WorkingDir) {
		d.errs.Addf(place(n, n.Pos, []string{"workingDir"}), "workingDir: %q is not a path in the container, such as /opt/app", i.WorkingDir)
	}
	for target, source := range i.Files {
		switch at := place(n, n.Pos, []string{"files", target}); {
		case !path.IsAbs(target) || path.Clean(target) == "/":
			d.errs.Addf(at, "files: %q is not a path in the container, such as /opt/app; that comes first, and the file here second", target)
		case source == "" && n.Get("files").Get(target).Kind == yamltree.Scalar:
			d.errs.Addf(at, "files: the path for %s is empty", target)
		}
	}
	for index, word := range i.Command {
		if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || index == 0 && strings.Contains(word, "/") {
			i.Command[index] = d.path(word)
		}
	}
	// So that a variable can name a local build, and by default leave the published image.
	i.Registry = i.Go == "" && i.Binary == "" && len(i.Command) == 0 && i.Stub == nil && i.Archive == ""
}
