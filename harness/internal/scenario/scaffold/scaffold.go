// Package scaffold drafts first scenarios for an operator's repository. It only
// reads the repository, and runs nothing that is in it.
package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// FileName is the name of the first scenario.
const FileName = "seatrial.yaml"

// Options override what would be guessed. Paths are relative to the repository, or absolute.
type Options struct {
	// Installer is a Kustomization, a chart, a bundle, or a file or folder of manifests.
	Installer string
	// Values is a file of values for a chart.
	Values string
	// CRDs are applied beside an installer that has none.
	CRDs string
	// Image is the operator's own, with or without its tag.
	Image string
	// Programs are each PATH for the operator's image, or IMAGE=PATH. A path is a
	// Go main package or an executable. An interpreter's command line is the operator's too.
	Programs []string
	Samples  []string
	// Change is FIELD=VALUE, for the first sample.
	Change string
	// Suite is the command that runs the repository's own tests.
	Suite   string
	Offline bool
}

// Draft is what was made of a repository.
type Draft struct {
	// Scenarios are not written yet. The first is FileName.
	Scenarios []Text
	Guesses   []Guess
	// Unused are the things that were tried in vain, each with its error.
	Unused []string
	// Lacks are what the user may have to supply before a run can pass.
	Lacks []string
}

// Text is a scenario, and the path that its own paths are relative to.
type Text struct {
	Path string
	YAML []byte
}

// Guess is one choice, with the flag that overrides it.
type Guess struct{ Flag, Value, Why string }

// project is a repository, and what has been chosen in it so far.
type project struct {
	*repository
	options Options
	draft   Draft

	install *installer
	// operator is the container that is taken to reconcile.
	operator container
	images   []image
	samples  []*sample
	// others are the plainest samples of the other kinds.
	others []*sample
	change scenario.Object
	suite  scenario.Suite
	// suiteInstalls means that its scenario needs no install step.
	suiteInstalls bool
}

// New drafts the scenarios for the operator in dir, and writes nothing.
func New(dir string, options Options) (*Draft, error) {
	repository, err := survey(dir, options.Offline)
	if err != nil {
		return nil, err
	}
	p := &project{repository: repository, options: options}
	for _, choose := range []func() error{p.chooseInstaller, p.chooseOperator, p.choosePrograms, p.chooseSamples, p.chooseChange, p.chooseSuite} {
		if err := choose(); err != nil {
			return nil, err
		}
	}
	text, err := p.render("scenario")
	p.draft.Scenarios = append(p.draft.Scenarios, Text{filepath.Join(dir, FileName), text})
	if err == nil && p.suite.Command != nil {
		text, err = p.render("suite")
		p.draft.Scenarios = append(p.draft.Scenarios, Text{filepath.Join(dir, SuiteFileName), text})
	}
	return &p.draft, err
}

// Load returns the first scenario as if it had been written and read again.
func (d *Draft) Load() (*scenario.File, error) {
	files, err := scenario.Parse(d.Scenarios[0].Path, d.Scenarios[0].YAML)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Write saves the scenarios. If one of the files exists, it writes none.
func (d *Draft) Write() error {
	for _, s := range d.Scenarios {
		if _, err := os.Lstat(s.Path); err == nil {
			return fmt.Errorf("%s exists already, and is left as it is; move it away to start again", s.Path)
		}
	}
	for _, s := range d.Scenarios {
		file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.Write(s.YAML)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) guess(flag, value, why string) {
	p.draft.Guesses = append(p.draft.Guesses, Guess{flag, value, why})
}

func (p *project) unusedf(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(p.draft.Unused, line) {
		p.draft.Unused = append(p.draft.Unused, line)
	}
}

func (p *project) lacksf(format string, args ...any) {
	p.draft.Lacks = append(p.draft.Lacks, fmt.Sprintf(format, args...))
}

// given is the reason for a choice that was no guess.
const given = "as given"

func unlessGiven(option, why string) string {
	if option != "" {
		return given
	}
	return why
}

// brief is the first of an error's lines, with the number of the others.
func (p *project) brief(err error) string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(err.Error()), p.dir+string(filepath.Separator), ""), "\n")
	if _, listed := errors.AsType[yamltree.Errors](err); listed && len(lines) > 1 {
		return fmt.Sprintf("%s (and %d more)", lines[0], len(lines)-1)
	}
	return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
