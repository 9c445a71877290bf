package scaffold

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// language is one that Seatrial does not build.
type language struct {
	name string
	// markers are patterns for the names of its project files.
	markers []string
	// advice says how to come by a program.
	advice string
}

const wrapIt = "write a script that starts it"

var languages = []language{
	{"Ansible or Helm", []string{"watches.yaml"}, "write a script that runs ansible-operator or helm-operator with this watches.yaml"},
	{"Rust", []string{"Cargo.toml"}, "build it with cargo build"},
	{"Java", []string{"pom.xml", "build.gradle", "build.gradle.kts"}, "build it, and " + wrapIt + " with java"},
	{".NET", []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj"}, "build it with dotnet publish"},
	{"Python", []string{"pyproject.toml", "setup.py", "requirements*.txt", "Pipfile", "__main__.py"}, "install its dependencies, and " + wrapIt},
	{"JavaScript", []string{"package.json"}, "install its dependencies, and " + wrapIt + " with node"},
	{"Elixir", []string{"mix.exs"}, "build it with mix release"},
}

// language goes by the shallowest project file that is not Go's. inGo is true if no such file lies above go.mod.
func (r *repository) language() (shallowest language, inGo bool) {
	depth := 3
	for _, file := range r.files {
		if strings.Count(file, "/") > depth {
			break
		}
		if peripheral.MatchString(file) {
			continue
		}
		inGo = inGo || path.Base(file) == "go.mod"
		for i, l := range languages {
			marked := slices.ContainsFunc(l.markers, func(marker string) bool { matched, _ := path.Match(marker, path.Base(file)); return matched })
			if marked && (shallowest.name == "" || i < slices.IndexFunc(languages, func(l language) bool { return l.name == shallowest.name })) {
				shallowest, depth = l, strings.Count(file, "/")
			}
		}
	}
	return shallowest, inGo || shallowest.name == ""
}

// operatorDockerfile is the likeliest to build the operator's image, or zero.
func (p *project) operatorDockerfile() dockerfile {
	name := path.Base(imageRepository(p.operator.image))
	all := slices.DeleteFunc(p.dockerfiles(), func(d dockerfile) bool { return peripheral.MatchString(d.path) })
	return append(bestFirst(all, func(d dockerfile) int {
		return 4*count(len(d.starts()) > 0) + count(strings.Contains(d.path, name), operatorLike.MatchString(d.path))
	}), dockerfile{})[0]
}

// foreignProgram is the entry for an operator that is not in Go: what has been
// built already, or else a variable.
func (p *project) foreignProgram(pattern string) image {
	l, _ := p.language()
	starts := stringsAt(p.operator.spec, "command")
	own, name := p.operatorDockerfile(), path.Base(imageRepository(p.operator.image))
	if entry, ok := p.interpreted(pattern, own); ok {
		p.guess("program", "'"+strings.Join(entry.Command, " ")+"'", "that is how its image starts")
		p.lacksf("the operator runs on this machine's %s, which must have its dependencies", entry.Command[0])
		return entry
	}
	if len(starts) == 0 {
		starts = own.starts()
	}
	if l.name == "Rust" {
		for _, name := range []string{path.Base(append(starts, "")[0]), name, p.name} {
			for _, built := range []string{"target/debug/" + name, "target/release/" + name} {
				if name != "." && p.exists(built) {
					p.guess("program", built, "Cargo has built it")
					if words := p.imagePart(own); len(words) > 1 {
						return image{Pattern: pattern, Command: append([]string{"./" + built}, words[1:]...)}
					}
					return image{Pattern: pattern, Binary: built}
				}
			}
		}
	}
	lack := "there is no Go program to build"
	if l.name != "" {
		lack = fmt.Sprintf("the operator is written in %s, which Seatrial does not build: %s", l.name, l.advice)
	}
	if len(starts) > 0 {
		lack += fmt.Sprintf(" (its image runs %s)", strings.Join(starts, " "))
	}
	if at := slices.IndexFunc(starts, interpreter.MatchString); at >= 0 && p.installed(path.Base(starts[at])) == "" {
		lack += fmt.Sprintf("; with %s on PATH, init can write that command itself", path.Base(starts[at]))
	}
	p.lacksf("%s. Then run with --var binary=PATH, or with --backend kind to pull %s", lack, p.operator.image)
	return image{Pattern: pattern}
}

// imagePart is the part of the operator's command line that an images entry must supply.
// A container's command replaces all but the program, and its args replace CMD.
func (p *project) imagePart(d dockerfile) []string {
	switch command := stringsAt(p.operator.spec, "command"); {
	case len(command) > 0:
		return command[:1]
	case len(stringsAt(p.operator.spec, "args")) > 0:
		return d.entrypoint
	}
	return d.starts()
}
