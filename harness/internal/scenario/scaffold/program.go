package scaffold

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	operatorLike = regexp.MustCompile(`(?i)manager|operator|controller`)
	packageMain  = regexp.MustCompile(`(?m)^package main\b`)
	funcMain     = regexp.MustCompile(`(?m)^func main\(\)`)
	tagOrDigest  = regexp.MustCompile(`(:[^:/@]*)?(@.*)?$`)
)

// findProgram finds the operator's image, and the Go package that it is built from.
func (p *project) findProgram() {
	best := -1
	for _, object := range p.objects {
		if !isWorkload(object) {
			continue
		}
		for _, container := range mapsAt(object.Object, "spec", "template", "spec", "containers") {
			name, _ := container["name"].(string)
			image, _ := container["image"].(string)
			score := count(name == "manager", operatorLike.MatchString(name), operatorLike.MatchString(image), !strings.Contains(name, "proxy"))
			if score > best && image != "" {
				best, p.Image = score, anyTag(image)
			}
		}
	}
	if p.Image == "" {
		p.notef("no container has an image; add the operator's under images")
		return
	}
	if p.Main = p.mainPackage(); p.Main == "" {
		p.notef("there is no Go program to build: run with --var binary=PATH to the operator's program, or with --backend kind to pull %s", p.Image)
	}
}

// anyTag keeps the scenario working when the version changes.
func anyTag(image string) string {
	repository := image[:tagOrDigest.FindStringIndex(image)[0]]
	if repository == image {
		return image
	}
	return image[:len(repository)+1] + "*"
}

func (p *project) mainPackage() string {
	var mains []string
	for _, file := range p.files {
		top, _, _ := strings.Cut(file, string(filepath.Separator))
		if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") || slices.Contains([]string{"hack", "test", "tests", "tools", "examples", "docs"}, top) {
			continue
		}
		if text, err := os.ReadFile(p.path(file)); err == nil && packageMain.Match(text) && funcMain.Match(text) {
			mains = append(mains, filepath.Dir(file))
		}
	}
	if len(mains) == 0 {
		return ""
	}
	rank := func(dir string) int {
		return 2*count(dir == "cmd", dir == ".") + count(operatorLike.MatchString(filepath.Base(dir)))
	}
	mains = slices.Compact(mains)
	best := slices.MaxFunc(mains, func(a, b string) int { return rank(a) - rank(b) })
	if len(mains) > 1 {
		p.notef("of the programs %s, the operator is taken to be %s", strings.Join(mains, ", "), best)
	}
	return best
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
