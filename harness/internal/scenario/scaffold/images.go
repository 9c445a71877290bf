package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
)

// image is an entry of the scenario's images. With no Go, Binary or Command, its
// program is left to a variable.
type image struct {
	Pattern, Go, Binary string
	Command             []string
	Files               map[string]string
	PythonPath          string
}

var tagOrDigest = regexp.MustCompile(`(:[^:/@]*)?(@.*)?$`)

func imageRepository(reference string) string {
	return reference[:tagOrDigest.FindStringIndex(reference)[0]]
}

// anyTag keeps the scenario working when the version changes.
func anyTag(reference string) string {
	repository := imageRepository(reference)
	if repository == reference {
		return reference
	}
	return reference[:len(repository)+1] + "*"
}

func (p *project) chooseOperator() error {
	all := containers(p.install.documents)
	if p.options.Image != "" {
		var err error
		if all, err = p.running(p.options.Image); err != nil {
			return fmt.Errorf("--image: %w", err)
		}
	}
	if p.operator = likeliestOperator(all); p.operator.image != "" {
		p.guess("image", anyTag(p.operator.image), unlessGiven(p.options.Image, fmt.Sprintf("container %s of %s %s", p.operator.name, p.operator.workload.GetKind(), p.operator.workload.GetName())))
	}
	return nil
}

// running returns the containers that have an image, under any tag.
func (p *project) running(reference string) (found []container, err error) {
	var others []string
	for _, c := range containers(p.install.documents) {
		if others = append(others, imageRepository(c.image)); imageRepository(c.image) == imageRepository(reference) {
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no container of %s has the image %s%s", p.install, reference, suggest.Fix(imageRepository(reference), others))
	}
	return found, nil
}

// choosePrograms gives each image of the install the program that it is built
// from. An image that is not the repository's own becomes a stub.
func (p *project) choosePrograms() error {
	chosen, err := p.givenPrograms()
	if err != nil {
		return err
	}
	all := p.programs()
	var seen []string
	for _, c := range append([]container{p.operator}, containers(p.install.documents)...) {
		pattern := anyTag(c.image)
		if c.image == "" || slices.Contains(seen, pattern) {
			continue
		}
		seen = append(seen, pattern)
		isOperator, prefix := len(seen) == 1, pattern+"="
		if isOperator {
			prefix = ""
		}
		if entry, ok := chosen[pattern]; ok {
			p.images = append(p.images, entry)
			p.guess("program", prefix+entry.Go+entry.Binary+strings.Join(entry.Command, " "), given)
		} else if found, why := p.programOf(c, all, isOperator); found != nil {
			p.images = append(p.images, image{Pattern: pattern, Go: found.dir})
			p.guess("program", prefix+found.dir, why)
			p.noteArguments(c, found)
		} else if isOperator {
			p.images = append(p.images, p.foreignProgram(pattern))
		} else {
			p.unusedf("%s, of container %s, is a stub: nothing here builds it; --program %sPATH gives it a program", c.image, c.name, prefix)
		}
	}
	return nil
}

func (p *project) givenPrograms() (map[string]image, error) {
	chosen := map[string]image{}
	for _, option := range p.options.Programs {
		reference, where, paired := strings.Cut(option, "=")
		if words := strings.Fields(option); len(words) > 0 && interpreter.MatchString(words[0]) && (len(words) > 1 || !p.exists(option)) {
			pattern := anyTag(p.operator.image)
			chosen[pattern] = image{Pattern: pattern, Command: words, Files: p.copied(p.operatorDockerfile())}
			continue
		}
		if !paired {
			reference, where = p.operator.image, option
		}
		running, err := p.running(reference)
		if err == nil {
			where, err = p.relative(where)
		}
		if err != nil {
			return nil, fmt.Errorf("--program: %w", err)
		}
		entry := image{Pattern: anyTag(running[0].image), Binary: where}
		if info, err := os.Stat(p.path(where)); err == nil && (info.IsDir() || path.Ext(where) == ".go") {
			entry.Go, entry.Binary = where, ""
		}
		chosen[entry.Pattern] = entry
	}
	return chosen, nil
}

// clue is a reason to think that an image is built from a program.
type clue struct {
	weight int
	holds  bool
	why    string
}

// decisive is the weight of a clue that ties a program to one image.
const decisive = 8

// programOf weighs the clues. Any program may be the operator's, but another
// image needs a decisive one.
func (p *project) programOf(c container, all programs, isOperator bool) (best *program, why string) {
	most := 0
	_, inGo := p.language()
	for _, candidate := range all {
		weight, reason, settled := 0, "", false
		for _, clue := range p.clues(c, candidate) {
			if clue.holds {
				weight, reason, settled = weight+clue.weight, cmp.Or(reason, clue.why), settled || clue.weight >= decisive
			}
		}
		aside := peripheral.MatchString(candidate.dir)
		if aside {
			weight /= 2
		}
		likely := isOperator && !aside && (inGo || candidate.reconciles)
		if weight > most && (settled || likely) {
			best, why, most = candidate, reason, weight
		}
	}
	return best, why
}

// clues are in the order in which they convince a reader.
func (p *project) clues(c container, candidate *program) []clue {
	name := path.Base(imageRepository(c.image))
	_, command := path.Split(append(stringsAt(c.spec, "command"), "")[0])
	folder := path.Base(candidate.dir)
	if folder == "cmd" {
		folder = path.Base(path.Dir(candidate.dir))
	}
	folder = strings.ReplaceAll(folder, "_", "-")
	packagedBy := append(slices.Clone(candidate.packagedBy), "")[0]
	plainDockerfile := slices.ContainsFunc(candidate.packagedBy, func(file string) bool {
		dir := path.Dir(file)
		nearby := within(p.install.String(), dir) || !strings.Contains(dir, "/") && buildFolder.MatchString(dir)
		return nearby && (path.Base(file) == "Dockerfile" || path.Base(file) == "Containerfile" || strings.HasPrefix(path.Base(file), ".ko."))
	})
	ownName := strings.Contains(name, strings.Split(p.name, "-")[0])
	return []clue{
		{100, c.image == "ko://"+candidate.importPath, "the image names it, for ko"},
		{decisive + 2*count(command != "manager"), candidate.names[command] != "", fmt.Sprintf("%s builds it as %s, which the container runs", candidate.names[command], command)},
		{decisive, candidate.images[name] != "", candidate.images[name]},
		{decisive, candidate.names[name] != "", fmt.Sprintf("%s builds it as %s, like the image", candidate.names[name], name)},
		{6, plainDockerfile, packagedBy + " builds it"},
		{decisive, folder == name || (folder == command || folder == c.name && ownName) && folder != "manager" || ownName && strings.HasSuffix(name, "-"+folder) && !operatorLike.MatchString(folder), "it is named like the image, the container or its command"},
		{2, packagedBy != "", packagedBy + " builds it"},
		{3, operatorLike.MatchString(folder), "its name suggests an operator"},
		{2, candidate.reconciles, "it uses a Kubernetes client"},
		{2, shared(candidate.dir, p.install.String()) > 0, "it lies beside the installer"},
		{1, candidate.dir == "." || candidate.dir == "cmd", "it is where Kubebuilder puts it"},
		{1, true, "no other program is likelier"},
	}
}

var buildFolder = regexp.MustCompile(`^(build|docker|images?|package)$`)

// noteArguments warns of a subcommand that only the Dockerfile gives.
func (p *project) noteArguments(c container, found *program) {
	subcommand := slices.IndexFunc(found.arguments, func(word string) bool { return !strings.HasPrefix(word, "-") }) == 0
	if subcommand && len(stringsAt(c.spec, "command")) == 0 {
		p.lacksf("%s starts %s with the arguments %q, which container %s does not repeat; add them to its args",
			found.packagedBy[0], found.dir, strings.Join(found.arguments, " "), c.name)
	}
}
