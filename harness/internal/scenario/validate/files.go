package validate

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/chaos"
	"github.com/seatrial/seatrial/harness/internal/scenario/chart"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// files checks the paths of one scenario, step by step.
type files struct {
	errs    *yamltree.Errors
	reader  manifest.Reader
	version manifest.Version
	// promised are the paths that earlier commands create, and that are not there yet.
	promised []string
	// mentioned are the arguments of earlier commands, which may create what they name.
	mentioned []string
	resources resources
	// refusalExpected is true of a scenario that is meant to catch a refused apply.
	refusalExpected bool
}

func checkFiles(s *scenario.Scenario, setting scenario.Setting, errs *yamltree.Errors) {
	f := files{errs: errs, reader: manifest.Reader{Vars: s.Vars, Offline: setting.Offline}, version: manifest.Version(setting.Kubernetes)}
	f.resources.applied = map[identity]bool{}
	f.refusalExpected = slices.ContainsFunc(s.Catches, func(catch scenario.Catch) bool { return catch.Check == "apply" })
	for pattern, image := range s.Images {
		f.present(image.Go, s.At("images", pattern, "go"))
		f.present(image.Binary, s.At("images", pattern, "binary"))
		f.present(image.Archive, s.At("images", pattern, "archive"))
		for target, source := range image.Files {
			f.present(source, s.At("images", pattern, "files", target))
		}
	}
	for _, step := range s.Steps {
		if step.Fails == "" { // otherwise the mistake may be the point
			f.step(step)
		} else if step.Apply != nil {
			f.present(step.Apply.Path, step.At("apply"))
		}
		f.resources.follow(step)
		if step.Exec != nil && step.Exec.Pod == "" {
			f.mentioned = append(f.mentioned, step.Exec.Command...)
			f.promised = append(f.promised, slices.DeleteFunc(slices.Clone(step.Exec.Creates), exists)...)
		}
	}
}

func (f *files) step(step scenario.Step) {
	switch {
	case step.Install != nil:
		f.install(step.Install, step, "install")
	case step.Upgrade != nil:
		f.install(step.Upgrade, step, "upgrade")
	case step.Apply != nil:
		f.manifests(*step.Apply, step.With != nil, step.At("apply"))
	case step.Expect != nil && f.present(step.Expect.File, step.At("expect", "file")):
		_, err := f.reader.Asserts(*step.Expect)
		f.errs.Add(step.At("expect", "file"), err)
	case step.Suite != nil:
		f.present(step.Suite.Dir, step.At("suite", "dir"))
	case step.Exec != nil:
		f.present(step.Exec.Dir, step.At("exec", "dir"))
	case step.Fault != nil && step.Fault.Chaos != nil:
		if apply, at := *step.Fault.Chaos, step.At("fault", "chaos"); apply.Inline != nil || f.present(apply.Path, at) {
			_, err := chaos.Read(apply, at, f.reader)
			f.errs.Add(at, err)
		}
	}
}

func (f *files) install(install *scenario.Install, step scenario.Step, verb string) {
	for i, path := range install.Manifests {
		f.manifests(scenario.Apply{Path: path}, false, step.At(verb, "manifests", strconv.Itoa(i)))
	}
	if at := step.At(verb, "helm", "chart"); install.Helm != nil && f.present(install.Helm.Chart, at) {
		info, err := os.Stat(install.Helm.Chart)
		whole := err == nil && (!info.IsDir() || f.present(filepath.Join(install.Helm.Chart, "Chart.yaml"), at))
		if whole && len(f.mentioned) == 0 { // a command may fetch its subcharts
			_, err := chart.Load(*install.Helm)
			f.errs.Add(at, err)
		}
	}
	if at := step.At(verb, "olm", "bundle"); install.OLM != nil && f.present(install.OLM.Bundle, at) {
		if dir := filepath.Join(install.OLM.Bundle, "manifests"); exists(dir) {
			documents, err := f.reader.Read(dir)
			f.errs.Add(at, err)
			f.resources.render()
			f.resources.crds.Add(documents...)
		}
	}
	if f.present(install.Dir, step.At(verb, "dir")) && len(install.Run) > 0 && strings.ContainsRune(install.Run[0], filepath.Separator) {
		program := install.Run[0]
		if !filepath.IsAbs(program) {
			program = filepath.Join(install.Dir, program)
		}
		f.present(program, step.At(verb, "run"))
	}
}

func (f *files) manifests(apply scenario.Apply, patched bool, at scenario.Pos) {
	if apply.Inline == nil && !f.present(apply.Path, at) {
		return
	}
	err := f.reader.Each(apply, at, func(document manifest.Document) {
		f.errs.Add(at, document.CheckOn(f.version))
		if err := f.resources.apply(document, patched); !f.refusalExpected {
			f.errs.Add(at, err)
		}
	})
	// A Kustomization may need a file that is still to be created.
	if err != nil && !slices.ContainsFunc(f.promised, func(path string) bool { return strings.Contains(err.Error(), filepath.Base(path)) }) {
		f.errs.Add(at, err)
	}
}

// present reports whether path exists. If not, that is an error, unless the path
// is empty or an earlier command may create it.
func (f *files) present(path string, at scenario.Pos) bool {
	_, err := os.Stat(path)
	if err == nil || path == "" {
		return err == nil
	}
	promised := slices.ContainsFunc(f.promised, func(dir string) bool {
		return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
	})
	mentioned := slices.ContainsFunc(f.mentioned, func(arg string) bool { return strings.Contains(arg, filepath.Base(path)) })
	if !promised && !mentioned {
		f.errs.Add(at, manifest.Missing(path, err))
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
