package explore

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// writeFound writes a failing plan as a scenario that runs from where it lies.
func (e *explorer) writeFound(t trial, run reports.Run, found string, shrunk func(*scenario.Scenario)) error {
	path := e.session.Path(found)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// Drafts hold the credentials, so they stay out of the report's folder.
	drafts, err := os.MkdirTemp("", "seatrial-drafts-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	draft := draft{trial: t, setting: e.setting(), path: filepath.Join(drafts, filepath.Base(path)), edit: func(s *scenario.Scenario) {
		shrunk(s)
		s.Name = strings.TrimSuffix(filepath.Base(path), ".yaml")
		s.Description = fmt.Sprintf("Found by exploring %s, with this plan: %s. It failed with %s.", t.File.Name, t.title, run.Findings[0].Check)
	}}
	plain, err := draft.text(nil)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// A variable stays one wherever that can be done, so that --var can point the
	// scenario at a fixed operator.
	var symbolic []string
	for _, name := range slices.Sorted(maps.Keys(t.bound.Vars)) {
		tried := append(slices.Clone(symbolic), name)
		if text, err := draft.text(tried); name != "namespace" && err == nil && bytes.Equal(draft.reread(text), plain) {
			symbolic = tried
		}
	}
	draft.path = path
	text, err := draft.text(symbolic)
	if err == nil {
		text, err = e.session.Export(t.Case, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, text, 0o644)
}

// draft is a found scenario before it is written.
type draft struct {
	trial
	setting scenario.Setting
	path    string
	edit    func(*scenario.Scenario)
}

// text is the scenario with the named variables left as ${name}. It binds them
// to marks, and finds those again in the result.
func (d draft) text(symbolic []string) ([]byte, error) {
	c := d.Case
	c.Vars = scenario.Vars{}
	maps.Copy(c.Vars, d.Vars)
	var marks []string
	for i, name := range symbolic {
		mark := fmt.Sprintf("seatrialvariable%dmark", i)
		c.Vars[name], marks = mark, append(marks, mark, "${"+name+"}")
	}
	s, err := c.Bind(d.setting)
	if err != nil {
		return nil, err
	}
	if len(s.Steps) != len(d.bound.Steps) {
		return nil, fmt.Errorf("%s decides which steps there are", symbolic)
	}
	d.edit(s)
	for _, name := range symbolic {
		s.Vars[name] = d.bound.Vars[name]
	}
	text, err := s.Marshal(filepath.Dir(d.path))
	return []byte(strings.NewReplacer(marks...).Replace(string(text))), err
}

// reread is what text means, with every variable put in, or nil if it does not load.
func (d draft) reread(text []byte) []byte {
	if os.WriteFile(d.path, text, 0o644) != nil {
		return nil
	}
	files, err := scenario.Load([]string{d.path})
	if err != nil {
		return nil
	}
	s, err := scenario.Case{File: files[0], ID: files[0].Name}.Bind(d.setting)
	if err != nil {
		return nil
	}
	plain, _ := s.Marshal(filepath.Dir(d.path))
	return plain
}
