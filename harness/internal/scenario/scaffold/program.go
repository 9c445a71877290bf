package scaffold

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// program is a Go main package, and what the build files say of it.
type program struct {
	dir, importPath string
	// reconciles is true if it imports a library that operators are made with.
	reconciles bool
	// names are those that its executable goes by, each with the file that says so.
	names map[string]string
	// images are the repositories that it is published as, each with the file that says so.
	images map[string]string
	// packagedBy is the Dockerfile that makes it an image's entry point, or ko's settings.
	packagedBy []string
	// arguments are those of that entry point.
	arguments []string
}

var (
	packageMain     = regexp.MustCompile(`(?m)^package main\b`)
	funcMain        = regexp.MustCompile(`(?m)^func main\(\)\s*\{(?:\s|//.*)*[^\s}/]`)
	ignoredByGo     = regexp.MustCompile(`(?m)^//go:build (ignore|tools)\b`)
	modulePath      = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	operatorLibrary = regexp.MustCompile(`controller-runtime|k8s\.io/client-go|knative\.dev/pkg|operator-sdk`)
)

type programs []*program

// programs finds the main packages that do something, and reads the build files about them.
func (r *repository) programs() (all programs) {
	modules := r.folders("go.mod")
	slices.Reverse(modules) // the deepest first
	for _, file := range r.files {
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			continue
		}
		text := r.text(file)
		if !bytes.Contains(text, []byte("func main()")) || !packageMain.Match(text) || !funcMain.Match(text) || ignoredByGo.Match(text) {
			continue
		}
		found := &program{dir: path.Dir(file), reconciles: operatorLibrary.Match(text), names: map[string]string{}, images: map[string]string{}}
		if i := slices.IndexFunc(modules, func(dir string) bool { return within(file, dir) }); i >= 0 {
			if module := modulePath.FindSubmatch(r.text(path.Join(modules[i], "go.mod"))); module != nil {
				below, _ := filepath.Rel(modules[i], found.dir)
				found.importPath = path.Join(string(module[1]), below)
			}
		}
		all = append(all, found)
	}
	makefiles := r.makefiles()
	for _, m := range makefiles {
		for _, t := range m.targets {
			all.builtBy(t.commands, m.path)
		}
	}
	all.readSettings(r)
	packaged := map[string]*program{}
	for _, d := range r.dockerfiles() {
		packaged[d.path] = all.packagedBy(d, makefiles)
	}
	for _, m := range makefiles {
		for _, t := range m.targets {
			for _, words := range t.commands {
				if file, tag := imageBuild(words, path.Dir(m.path)); packaged[file] != nil {
					packaged[file].images[path.Base(imageRepository(tag))] = m.path + " builds this image from " + file
				}
			}
		}
	}
	return all
}

// named returns the program that an argument of go build stands for, in a build file.
func (all programs) named(argument, file string) *program {
	if path.Ext(argument) == ".go" {
		argument = path.Dir(argument)
	}
	argument = strings.TrimSuffix(argument, "/...")
	// The command runs in the file's folder, or for a Dockerfile in a context above it.
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		for _, p := range all {
			if p.dir == path.Join(dir, argument) || p.importPath == argument {
				return p
			}
		}
		if dir == "." {
			return nil
		}
	}
}

var (
	goTool        = regexp.MustCompile(`(?i)(^|[/-])go$|^\$[({]?GO\w*[)}]?$`)
	flagWithValue = regexp.MustCompile(`^--?(o|C|p|tags|ldflags|gcflags|asmflags|mod|modfile|buildmode|installsuffix)$`)
)

// builtBy returns the programs that commands build, and notes the names of their executables.
func (all programs) builtBy(commands [][]string, file string) (built programs) {
	for _, words := range commands {
		at := slices.IndexFunc(words, func(word string) bool { return word == "build" || word == "install" }) - 1
		if at < 0 || !goTool.MatchString(words[at]) {
			continue
		}
		pkg := "."
		for i := at + 2; i < len(words); i++ {
			if flagWithValue.MatchString(words[i]) {
				i++
			} else if word := words[i]; !strings.HasPrefix(word, "-") && (!strings.HasPrefix(word, "$") || strings.Contains(word, "/")) {
				pkg = unknownPrefix.ReplaceAllString(word, "")
			}
		}
		if p := all.named(pkg, file); p != nil {
			built = append(built, p)
			p.goesBy(cmp.Or(flagValue(words[at:], "-o"), p.importPath, p.dir), file)
		}
	}
	return built
}

var (
	unknownPrefix = regexp.MustCompile(`^\$[^/]*/`)
	// platform is what build files add to a name for the system that it is built for.
	platform = regexp.MustCompile(`([-_.](\$.*|\{\{.*|linux|amd64|arm64))+$`)
)

func (p *program) goesBy(executable, file string) {
	name := platform.ReplaceAllString(path.Base(executable), "")
	if _, known := p.names[name]; !known || dockerfileName.MatchString(path.Base(file)) && !dockerfileName.MatchString(path.Base(p.names[name])) {
		p.names[name] = file
	}
}

// packagedBy returns the program that a Dockerfile's image starts, or nil.
func (all programs) packagedBy(d dockerfile, makefiles []makefile) *program {
	built := all.builtBy(d.commands, d.path)
	for _, words := range d.commands {
		for _, m := range slices.Backward(makefiles) { // the nearest first
			if at := slices.Index(words, "make"); at >= 0 && within(d.path, path.Dir(m.path)) {
				built = append(built, all.builtBy(m.run(words[at+1:]), m.path)...)
			}
		}
	}
	starts := append(d.starts(), "")
	_, entry := path.Split(starts[0])
	isEntry := func(p *program) bool { return p.names[entry] != "" || path.Base(p.dir) == entry }
	if !slices.ContainsFunc(built, isEntry) && slices.ContainsFunc(all, isEntry) && entry != "manager" || len(built) == 0 { // it was built by other means
		built = slices.DeleteFunc(slices.Clone(all), func(p *program) bool { return !isEntry(p) })
		built = bestFirst(built, func(p *program) int {
			return 2*shared(p.dir, d.path) + count(path.Dir(p.names[entry]) == path.Dir(d.path))
		})
	}
	if len(built) == 0 {
		return nil
	}
	p := built[max(0, slices.IndexFunc(built, isEntry))]
	if p.packagedBy = append(p.packagedBy, d.path); len(p.packagedBy) == 1 && isEntry(p) {
		p.arguments = d.entrypoint[min(1, len(d.entrypoint)):]
	}
	return p
}

// imageBuild returns the Dockerfile and the tag of a command such as docker build.
func imageBuild(words []string, dir string) (file, tag string) {
	if tag = flagValue(words, "-t", "--tag"); tag == "" || !slices.Contains(words, "build") {
		return "", ""
	}
	if file = flagValue(words, "-f", "--file"); file != "" {
		return path.Join(dir, unknownPrefix.ReplaceAllString(file, "")), tag
	}
	if last := words[len(words)-1]; last != tag && !strings.ContainsAny(last, "$=") && !strings.HasPrefix(last, "-") && !slices.Contains(words, ".") {
		dir = path.Join(dir, last)
	}
	return path.Join(dir, "Dockerfile"), tag
}

// readSettings reads those of ko and GoReleaser, which have the same shape.
func (all programs) readSettings(r *repository) {
	for _, file := range r.files {
		name := strings.TrimSuffix(strings.TrimPrefix(path.Base(file), "."), path.Ext(file))
		var settings struct {
			Builds []struct{ Dir, Main, Binary, ID string }
		}
		if name != "ko" && name != "goreleaser" || yaml.Unmarshal(r.text(file), &settings) != nil {
			continue
		}
		for _, build := range settings.Builds {
			if p := all.named(path.Join(".", build.Dir, build.Main), file); p != nil {
				p.goesBy(cmp.Or(build.Binary, build.ID, p.importPath, p.dir), file)
				if name == "ko" {
					p.packagedBy = append(p.packagedBy, file)
				}
			}
		}
	}
}
