package credential

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Named returns the credentials that a case's variables and the environment show by their names.
func Named(c scenario.Case) *redact.Set {
	return run.Credentials(c.ID, &scenario.Scenario{Vars: c.Vars})
}

// LearnUnreached adds what a run would have learnt of a case's variables if it had
// got through its steps. One that is skipped has no steps to tell by, so there a
// value that looks random is taken for a credential.
func LearnUnreached(credentials *redact.Set, c scenario.Case, bound *scenario.Scenario, offline bool) {
	read := sync.OnceFunc(func() { learnManifests(credentials, bound, offline) })
	for name, value := range c.Vars {
		switch text, isText := value.(string); {
		case !isText || strings.Contains(c.ID, name+"="+text):
		case len(bound.Skip) == 0:
			read()
		case redact.LooksRandom(text):
			credentials.Hide(text)
		}
	}
}

// Shown returns a case's variables as a report has them.
func Shown(c scenario.Case, credentials *redact.Set) scenario.Vars {
	return credentials.ReplaceIn(c.Vars, func(string) string { return redact.Plain })
}

// Split returns a case without the variables that hold a credential, and the sources of those.
func Split(c scenario.Case, credentials *redact.Set) (scenario.Case, []Source) {
	shown := Shown(c, credentials)
	if reflect.DeepEqual(shown, c.Vars) {
		return c, nil
	}
	var sources []Source
	inFile := literalsOf(c.File.Path, 0)
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		if !reflect.DeepEqual(shown[name], c.Vars[name]) {
			source, _ := inFile.sourceOf(name, yamltree.Text(c.Vars[name]))
			sources = append(sources, source)
			delete(shown, name)
		}
	}
	c.Vars = shown
	return c, sources
}

// Redacted is an error about a scenario, without the credentials among the overrides.
func Redacted(err error, overrides map[string]string) error {
	if err == nil {
		return nil
	}
	credentials := redact.NewSet("")
	for name, text := range overrides {
		credentials.Learn(scenario.Object{name: text})
	}
	if clean := credentials.Known(err.Error()); clean != err.Error() {
		return errors.New(redact.WithoutDigests(clean))
	}
	return err
}

// IDs gives cases ids that hold no credential. An id is printed, and names a
// folder, before its run has learnt anything.
type IDs struct {
	// Overrides are the variables that were set from outside the files.
	Overrides map[string]string
	Setting   scenario.Setting

	files map[*scenario.File]*fileIDs
}

type fileIDs struct {
	literals literals
	// flows tells of each variable whether the scenario puts it where a credential goes.
	flows map[string]bool
	// hidden are the values of each variable that ids have had, in order.
	hidden map[string][]string
}

// Of returns id, which has NAME=VALUE for some variables of c, with each credential
// as hidden, hidden-2 and so on. Those are counted in the order of the calls.
func (ids *IDs) Of(c scenario.Case, id string) string {
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		text := yamltree.Text(c.Vars[name])
		if !strings.Contains(id, name+"="+text) || !ids.holdsCredential(c, name, text) {
			continue
		}
		hidden := ids.file(c.File).hidden
		if !slices.Contains(hidden[name], text) {
			hidden[name] = append(hidden[name], text)
		}
		label := strings.TrimSuffix(fmt.Sprint("hidden-", slices.Index(hidden[name], text)+1), "-1")
		id = strings.Replace(id, name+"="+text, name+"="+label, 1)
	}
	return id
}

func (ids *IDs) file(file *scenario.File) *fileIDs {
	if ids.files == nil {
		ids.files = map[*scenario.File]*fileIDs{}
	}
	if ids.files[file] == nil {
		ids.files[file] = &fileIDs{literalsOf(file.Path, 0), map[string]bool{}, map[string][]string{}}
	}
	return ids.files[file]
}

func (ids *IDs) holdsCredential(c scenario.Case, name, text string) bool {
	file := ids.file(c.File)
	_, inFile := file.literals[text]
	_, overridden := ids.Overrides[name]
	typedIn := overridden && !inFile
	switch {
	case !typedIn && redact.IsChoice(name, text):
		return false
	case redact.IsCredential(name, text):
		return true
	}
	if _, known := file.flows[name]; !known {
		bound, _ := c.Bind(ids.Setting) // it has been validated
		credentials := run.Credentials("", bound)
		if typedIn {
			learnManifests(credentials, bound, ids.Setting.Offline)
		}
		file.flows[name] = credentials.Names(text) || typedIn && credentials.Text(text) != text
	}
	return file.flows[name]
}

func learnManifests(credentials *redact.Set, s *scenario.Scenario, offline bool) {
	var paths []string
	for _, step := range s.Steps {
		switch {
		case step.Apply != nil && step.Apply.Path != "":
			paths = append(paths, step.Apply.Path)
		case step.Install != nil:
			paths = append(paths, step.Install.Manifests...)
		case step.Upgrade != nil:
			paths = append(paths, step.Upgrade.Manifests...)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		documents, _ := manifest.Reader{Vars: s.Vars, Offline: offline}.Read(path) // a step may yet make it
		for _, document := range documents {
			credentials.Learn(document.Object.Object)
		}
	}
}
