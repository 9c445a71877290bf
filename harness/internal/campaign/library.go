package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Library returns the folder of the bundled scenarios, inside the source that
// this program was built from: they compile their operator from it.
func Library(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	// An archive has the program at its top, and a checkout in bin.
	for _, root := range []string{filepath.Dir(self), filepath.Dir(filepath.Dir(self))} {
		if goMod, _ := os.ReadFile(filepath.Join(root, "go.mod")); slices.Equal(firstWords(goMod), []string{"module", module}) {
			return filepath.Join(root, "scenarios"), nil
		}
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Sum == "" {
		return "", fmt.Errorf("the bundled scenarios are not beside %s, and it was not installed from a module; "+
			"keep it in its archive's folder and link to it, or use go install %s/cmd/seatrial@VERSION", self, module)
	}
	root, err := download(ctx, info.Main)
	if err != nil {
		return "", fmt.Errorf("the bundled scenarios are in %s@%s: %w", info.Main.Path, info.Main.Version, err)
	}
	return filepath.Join(root, "scenarios"), nil
}

func firstWords(text []byte) []string {
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.Fields(line)
}

// download returns a module's folder in the module cache. The program's own
// record of the sum stands in for the checksum database, which knows no private fork.
func download(ctx context.Context, m debug.Module) (string, error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", m.Path+"@"+m.Version)
	var said strings.Builder
	cmd.Dir, cmd.Stderr = "/", &said // away from the user's go.mod
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GONOSUMDB="+m.Path)
	answer, err := cmd.Output()
	var found struct{ Dir, Sum, Error string }
	switch unread := json.Unmarshal(answer, &found); {
	case found.Error != "":
		return "", errors.New(found.Error)
	case err != nil:
		return "", fmt.Errorf("go mod download: %w\n%s", err, &said)
	case unread != nil:
		return "", unread
	case found.Sum != m.Sum:
		return "", fmt.Errorf("its sum is %s, but this program was built from %s", found.Sum, m.Sum)
	}
	return found.Dir, nil
}
