package image

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// mostHops bounds a chain of links and interpreters, which may be a loop.
const mostHops = 40

// findCommand makes image run a command, whose program is among its files or on this machine.
func findCommand(image *cluster.Image, command []string, goos string) (err error) {
	if goos != runtime.GOOS {
		return &cluster.UnsupportedError{Blocked: true, Reason: fmt.Sprintf(
			"the command of image %s is a program for %s, and the nodes run %s; give it an archive or a binary", image.Pattern, runtime.GOOS, goos)}
	}
	image.Binary, image.Args, image.IsCommand = command[0], command[1:], true
	program := ""
	for target, source := range image.Files {
		if image.Binary == path.Base(target) && checkExecutable(source, goos) == nil {
			image.Binary = target
		}
		if wire.Within(image.Binary, target) {
			program = source + image.Binary[len(target):]
		}
	}
	if program == "" {
		if program, err = exec.LookPath(image.Binary); err != nil {
			return fmt.Errorf("command: %w", err)
		}
		image.Binary = program
	}
	image.Trees = treesOf(program, image.Args)
	return checkExecutable(program, goos)
}

// treesOf returns the folders that a program of this machine is installed in:
// the system's, and those of each link, interpreter and script on the way to it.
func treesOf(program string, args []string) []string {
	files := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		info, err := os.Stat(arg)
		return !filepath.IsAbs(arg) || err != nil || !info.Mode().IsRegular()
	})
	for hops := 0; program != "" && hops < mostHops; hops++ {
		files, program = append(files, program), nextHop(program)
	}
	trees := slices.Clone(wire.SystemTrees)
	for _, file := range files {
		trees = append(trees, wire.Merged(installation(file)))
	}
	slices.Sort(trees) // a folder comes before what is in it
	var outermost []string
	for _, tree := range trees {
		_, err := os.Stat(tree)
		if err == nil && !slices.ContainsFunc(outermost, func(dir string) bool { return wire.Within(tree, dir) }) {
			outermost = append(outermost, tree)
		}
	}
	return outermost
}

// installation is the folder of a file, or the one that holds its bin. It is
// never a folder that has everything else too.
func installation(file string) string {
	dir := filepath.Dir(file)
	if slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	if home, _ := os.UserHomeDir(); slices.Contains([]string{"/", "/tmp", home}, dir) {
		return file
	}
	return dir
}

// nextHop returns the target of a link, or the interpreter of a script, or nothing.
func nextHop(file string) string {
	target, err := os.Readlink(file)
	switch {
	case err != nil:
		return interpreter(file)
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(filepath.Dir(file), target)
}

func interpreter(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	rest, isScript := strings.CutPrefix(string(line), "#!")
	for _, word := range strings.Fields(rest) {
		if isScript && filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") {
			program, _ := exec.LookPath(word)
			return program
		}
	}
	return ""
}

// checkExecutable also refuses a program of another system than the nodes', whose
// "exec format error" would look like the operator's fault.
func checkExecutable(path, goos string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; for a Go package, write go instead of binary", path)
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("%s is not executable", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, 4)
	if _, err := file.Read(head); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is empty", path)
	}
	for magic, system := range systems {
		if strings.HasPrefix(string(head), magic) && system != goos {
			return fmt.Errorf("%s is a program for %s, and the nodes run %s; build it for %[3]s", path, system, goos)
		}
	}
	return nil
}

// systems go by a program's first bytes.
var systems = map[string]string{
	"\x7fELF": "linux", "\xcf\xfa\xed\xfe": "darwin", "\xca\xfe\xba\xbe": "darwin", "MZ": "windows",
}
