package scaffold

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	interpreter = regexp.MustCompile(`(^|/)(python[\d.]*|kopf|node|java|dotnet)$`)
	script      = regexp.MustCompile(`^[^-].*\.(py|[cm]?js|jar|dll)$`)
)

// interpreted is the entry that starts an operator as its image would, with this machine's
// interpreter and the files that the Dockerfile copies. It reports false if either is missing.
func (p *project) interpreted(pattern string, d dockerfile) (image, bool) {
	// own is the image's part of the command line, and written the container's.
	own, written := p.imagePart(d), slices.Concat(stringsAt(p.operator.spec, "command"), stringsAt(p.operator.spec, "args"))
	at := slices.IndexFunc(own, interpreter.MatchString) // after a wrapper such as tini or uv run
	if at < 0 {
		return image{}, false
	}
	entry := image{Pattern: pattern, Command: slices.Clone(own[at:]), Files: p.copied(d)}
	if entry.Command[0] = p.installed(path.Base(own[at])); entry.Command[0] == "" {
		return image{}, false
	}
	supplied := func(file string) bool {
		for target, source := range entry.Files {
			if within(target, file) || within(file, target) && p.exists(source+file[len(target):]) {
				return true
			}
		}
		return false
	}
	// The entry's container begins in the root folder.
	for i, word := range entry.Command {
		if script.MatchString(word) {
			entry.Command[i] = d.inImage(word)
		}
	}
	line, needsFiles := slices.Concat(entry.Command, written), false
	for _, word := range line {
		if script.MatchString(word) && !supplied(word) || strings.Contains(word, "$") && slices.Contains(entry.Command, word) {
			return image{}, false
		}
		needsFiles = needsFiles || script.MatchString(word)
	}
	if module, _, _ := strings.Cut(flagValue(line, "-m"), "."); module != "" && (supplied(d.inImage(module)) || supplied(d.inImage(module+".py"))) {
		entry.PythonPath = d.inImage(".")
	} else if !needsFiles {
		entry.Files = nil
	}
	return entry, true
}

// installed returns how the scenario names a program of the repository's virtual environment or of PATH.
func (p *project) installed(name string) string {
	names := []string{name}
	if strings.HasPrefix(name, "python") {
		names = append(names, "python3")
	}
	for _, name := range names {
		for _, venv := range []string{"./.venv/bin/", "./venv/bin/"} {
			if p.exists(venv + name) {
				return venv + name
			}
		}
	}
	for _, name := range names {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	return ""
}

// copied has the repository's files and folders by their paths in a Dockerfile's image.
func (p *project) copied(d dockerfile) map[string]string {
	files := map[string]string{}
	for _, c := range d.copies {
		// The build's context is the Dockerfile's folder, or one above.
		var sources []string
		for dir := d.path; len(sources) == 0 && dir != "."; {
			dir = path.Dir(dir)
			sources, _ = fs.Glob(os.DirFS(p.dir), path.Join(dir, c.source)) // a bad pattern copies nothing
		}
		for _, source := range sources {
			target := c.target
			if info, err := os.Stat(p.path(source)); err == nil && !info.IsDir() && c.intoFolder {
				target = path.Join(target, path.Base(source))
			}
			if target != "/" {
				files[target] = source
			}
		}
	}
	return files
}
