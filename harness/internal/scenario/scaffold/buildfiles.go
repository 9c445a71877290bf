package scaffold

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The files that build a project are read for hints, and never run: even make -n
// runs commands. What takes a shell to work out stays unknown.

var (
	continuation = regexp.MustCompile(`\\[ \t]*\r?\n(?:[ \t]*#.*\n)*`)
	assignment   = regexp.MustCompile(`^\s*(?:export\s+|override\s+|ARG\s+|ENV\s+)?([A-Za-z_]\w*)\s*(\?=|:{0,2}=)\s*(.*)$`)
	reference    = regexp.MustCompile(`\$(?:[({]([A-Za-z_]\w*)(?::-[^}]*)?[)}]|([A-Za-z_]\w+))`)
	makeRule     = regexp.MustCompile(`^([\w./$(){}%-][^:=\t]*):($|[^=].*)`)
	shellWord    = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s;&|])+|[;&|]+`)
)

func logicalLines(text []byte) []string {
	lines := strings.Split(continuation.ReplaceAllString(string(text), " "), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], "\r")
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") })
}

// variables are those of a Makefile or a Dockerfile. The first value counts.
type variables map[string]string

func (v variables) learn(line string) bool {
	match := assignment.FindStringSubmatch(line)
	if match != nil && v[match[1]] == "" {
		value, _, _ := strings.Cut(match[3], " #")
		v[match[1]] = strings.TrimSpace(value)
	}
	return match != nil
}

func (v variables) expand(text string) string {
	const rounds, maxLength = 5, 1 << 16 // a variable may name itself
	for range rounds {
		text = reference.ReplaceAllStringFunc(text, func(written string) string {
			match := reference.FindStringSubmatch(written)
			if value, known := v[match[1]+match[2]]; known && len(value) < maxLength>>4 {
				return value
			}
			return written
		})
		if len(text) > maxLength {
			break
		}
	}
	return text
}

// commands splits a line of shell into commands, and those into words.
func commands(line string) [][]string {
	all := [][]string{nil}
	for _, word := range shellWord.FindAllString(line, -1) {
		if strings.Trim(word, ";&|") == "" {
			all = append(all, nil)
		} else {
			all[len(all)-1] = append(all[len(all)-1], strings.NewReplacer(`"`, "", `'`, "").Replace(strings.TrimLeft(word, "@")))
		}
	}
	return slices.DeleteFunc(all, func(words []string) bool { return len(words) == 0 })
}

// flagValue returns the value of the first of these flags.
func flagValue(words []string, names ...string) string {
	for i, word := range words {
		if name, value, joined := strings.Cut(word, "="); slices.Contains(names, name) && joined {
			return value
		} else if slices.Contains(names, name) && i+1 < len(words) {
			return words[i+1]
		}
	}
	return ""
}

// makefile is a Makefile with the .mk files below it.
type makefile struct {
	path    string
	targets []target
}

type target struct {
	name     string
	needs    []string
	commands [][]string
}

func (r *repository) makefiles() (all []makefile) {
	for _, dir := range r.folders("Makefile") {
		lines := logicalLines(r.text(path.Join(dir, "Makefile")))
		for _, file := range r.files {
			if included := path.Ext(file) == ".mk" || strings.HasPrefix(path.Base(file), "Makefile."); included && (path.Dir(file) == dir || path.Dir(path.Dir(file)) == dir) {
				lines = append(lines, logicalLines(r.text(file))...)
			}
		}
		all = append(all, makefile{path.Join(dir, "Makefile"), targets(lines)})
	}
	return all
}

func targets(lines []string) (all []target) {
	vars := variables{}
	lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "\t") && vars.learn(line) })
	for _, line := range lines {
		if rule := makeRule.FindStringSubmatch(line); rule != nil {
			needs, _, _ := strings.Cut(rule[2], "#")
			all = append(all, target{name: strings.TrimSpace(vars.expand(rule[1])), needs: strings.Fields(vars.expand(needs))})
		} else if strings.HasPrefix(line, "\t") && len(all) > 0 {
			last := &all[len(all)-1]
			last.commands = append(last.commands, commands(strings.ReplaceAll(vars.expand(line), "$@", last.name))...)
		}
	}
	return all
}

// run returns the commands of some targets, and of those that they name as prerequisites.
func (m makefile) run(names []string) (all [][]string) {
	for _, t := range m.targets {
		if slices.Contains(names, t.name) {
			names = append(slices.Clip(names), t.needs...)
		}
	}
	for _, t := range m.targets {
		if slices.Contains(names, t.name) {
			all = append(all, t.commands...)
		}
	}
	return all
}

// dockerfile is one image of a Dockerfile: what is run to build it, and what it starts.
type dockerfile struct {
	path            string
	commands        [][]string
	entrypoint, cmd []string
	workdir         string
	// copies are those from the build's context into the image's own stage.
	copies []fileCopy
}

type fileCopy struct {
	source, target string
	intoFolder     bool
}

// inImage makes a path in the image absolute.
func (d dockerfile) inImage(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join("/", d.workdir, file)
}

func (d *dockerfile) addCopies(words []string) {
	if flagValue(words, "--from") != "" {
		return
	}
	words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") })
	for _, source := range words[:max(0, len(words)-1)] {
		target := words[len(words)-1]
		d.copies = append(d.copies, fileCopy{source, d.inImage(target), strings.HasSuffix(target, "/") || target == "." || d.inImage(target) == d.inImage(".")})
	}
}

var dockerfileName = regexp.MustCompile(`(?i)^(docker|container)file([.-][\w.-]+)?$|\.dockerfile$`)

func (r *repository) dockerfiles() (all []dockerfile) {
	for _, file := range r.files {
		if !dockerfileName.MatchString(path.Base(file)) || strings.Contains(path.Base(file), "bundle") {
			continue
		}
		d, vars := dockerfile{path: file}, variables{}
		for _, line := range logicalLines(r.text(file)) {
			instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch rest = vars.expand(strings.TrimSpace(rest)); strings.ToUpper(instruction) {
			case "ARG", "ENV":
				vars.learn(line)
			case "FROM":
				if d.entrypoint != nil { // a target of its own
					all = append(all, d)
				}
				d.entrypoint, d.cmd, d.copies, d.workdir = nil, nil, nil, ""
			case "WORKDIR":
				d.workdir = d.inImage(strings.Trim(rest, `"`))
			case "COPY", "ADD":
				d.addCopies(arguments(rest))
			case "RUN":
				d.commands = append(d.commands, commands(rest)...)
			case "ENTRYPOINT":
				d.entrypoint = arguments(rest)
			case "CMD":
				d.cmd = arguments(rest)
			}
		}
		all = append(all, d)
	}
	return all
}

// arguments reads either form of ENTRYPOINT and CMD.
func arguments(text string) (words []string) {
	if json.Unmarshal([]byte(text), &words) != nil {
		words = slices.Concat(commands(text)...)
	}
	return words
}

// starts is the command line of the image.
func (d dockerfile) starts() []string { return slices.Concat(d.entrypoint, d.cmd) }
