package scaffold

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

//go:embed scenario.tmpl
var templates string

// page is what the templates show.
type page struct {
	Name    string
	Install *installer
	Images  []image
	Applies []scenario.Apply
	// Others are files with samples of other kinds.
	Others []string
	// Subject is changed by Change, and then deleted.
	Subject scenario.Selection
	Change  scenario.Object
	Suite   scenario.Suite
}

func (p *project) render(name string) ([]byte, error) {
	view := page{Name: p.name, Install: p.install, Images: p.images, Change: p.change, Suite: p.suite}
	if name == "suite" && p.suiteInstalls {
		view.Install = nil
	}
	for _, s := range p.samples {
		if !s.inline {
			view.Applies = append(view.Applies, scenario.Apply{Path: s.file})
			continue
		}
		for _, document := range s.with {
			view.Applies = append(view.Applies, scenario.Apply{Inline: document.Object.Object})
		}
	}
	const suggested = 5
	for _, s := range p.others {
		if len(view.Others) < suggested && !slices.Contains(view.Others, s.file) {
			view.Others = append(view.Others, s.file)
		}
	}
	if s := p.subject(); s != nil {
		// With its group, since a kind such as Cluster or Service is seldom the only one.
		kind := s.Object.GroupVersionKind().GroupKind().String()
		view.Subject = scenario.Selection{Object: kind + "/" + s.Object.GetName(), Namespace: s.Object.GetNamespace()}
	}
	parsed, err := template.New("").Funcs(template.FuncMap{"quote": quote, "list": list, "flow": flow, "nested": nested}).Parse(templates)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.ExecuteTemplate(&text, name, view)
	return text.Bytes(), err
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// quote writes text as a YAML scalar that reads back the same.
func quote(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(yamltree.Escape(text))
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// flow writes a value on one line.
func flow(value any) (string, error) {
	object, isMap := value.(map[string]any)
	if text, isText := value.(string); isText {
		return quote(text), nil
	} else if !isMap {
		text, err := json.Marshal(value)
		return yamltree.Escape(string(text)), err
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		text, err := flow(object[key])
		if err != nil {
			return "", err
		}
		pairs = append(pairs, quote(key)+": "+text)
	}
	return "{" + strings.Join(pairs, ", ") + "}", nil
}

// nested writes an object as YAML below the verb of a step.
func nested(object scenario.Object) (string, error) {
	text, err := yaml.Marshal(object)
	return strings.ReplaceAll("\n"+yamltree.Escape(strings.TrimSuffix(string(text), "\n")), "\n", "\n      "), err
}
