// Package scaffold writes a first scenario for an operator's repository.
package scaffold

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// FileName is the name of the scenario that Init writes.
const FileName = "seatrial.yaml"

//go:embed scenario.tmpl
var scenarioTemplate string

// project is what Init has learnt of a repository. Paths are relative to dir.
type project struct {
	dir    string
	files  []string
	reader manifest.Reader
	// objects are what the installer creates, as far as that can be known.
	objects  []*unstructured.Unstructured
	examples []example
	notes    []string

	Name string
	// One of Manifests, Chart and Bundle is set.
	Manifests, Chart, Bundle string
	// Generated are the files that make manifests has yet to write.
	Generated   []string
	Image, Main string
	Samples     []scenario.Apply
}

// Init writes a scenario for the operator in dir, and returns its path and what
// the user should know about it. It never overwrites a file.
func Init(dir string, offline bool) (path string, notes []string, err error) {
	path = filepath.Join(dir, FileName)
	if _, err := os.Lstat(path); err == nil {
		return "", nil, fmt.Errorf("%s exists already, and is left as it is; move it away to start again", path)
	}
	p, err := survey(dir)
	if err != nil {
		return "", nil, err
	}
	p.reader.Offline = offline
	if err := p.findInstaller(); err != nil {
		return "", nil, err
	}
	p.findProgram()
	p.findSamples()
	page, err := template.New(FileName).Funcs(template.FuncMap{"quote": quote, "nested": nested}).Parse(scenarioTemplate)
	if err != nil {
		return "", nil, err
	}
	var text bytes.Buffer
	if err := page.Execute(&text, p); err != nil {
		return "", nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", nil, err
	}
	_, err = text.WriteTo(file)
	return path, p.notes, errors.Join(err, file.Close())
}

// survey lists the files of a repository that are its own, the shallowest first.
func survey(dir string) (*project, error) {
	const maxDepth = 5
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &project{dir: abs, Name: strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(filepath.Base(abs)), "-"), "-")}
	if p.Name == "" {
		p.Name = "operator"
	}
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := os.ReadDir(p.path(queue[0]))
		if err != nil && (queue[0] == "." || !errors.Is(err, fs.ErrPermission)) {
			return nil, yamltree.PathError(filepath.Join(dir, queue[0]), err)
		}
		for _, entry := range entries {
			switch rel := filepath.Join(queue[0], entry.Name()); {
			case foreign.MatchString(entry.Name()):
			case !entry.IsDir():
				p.files = append(p.files, rel)
			case strings.Count(rel, string(filepath.Separator)) < maxDepth:
				queue = append(queue, rel)
			}
		}
	}
	return p, nil
}

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)
	foreign      = regexp.MustCompile(`^(\..*|vendor|node_modules|testdata|third_party|target|bin)$`)
	plainText    = regexp.MustCompile(`^[A-Za-z][\w./-]*[-/][\w./-]*$`)
)

func (p *project) path(rel string) string { return filepath.Join(p.dir, rel) }

func (p *project) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// quote writes text as a YAML scalar that reads back the same.
func quote(text string) string {
	if plainText.MatchString(text) {
		return text
	}
	return strconv.Quote(yamltree.Escape(text))
}

// nested writes an object as YAML below the verb of a step.
func nested(object scenario.Object) (string, error) {
	text, err := yaml.Marshal(object)
	return strings.ReplaceAll("\n"+yamltree.Escape(strings.TrimSuffix(string(text), "\n")), "\n", "\n      "), err
}
