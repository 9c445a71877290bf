package run

import (
	"cmp"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// summary is a step's line of progress.
func summary(s step) string { return cmp.Or(s.Name, describe(s.Step)) }

// describe says in a few words what a step does. It holds no value that could be secret.
func describe(s scenario.Step) string {
	return strings.TrimSpace(s.Verb() + " " + subject(s))
}

func subject(s scenario.Step) string {
	switch {
	case s.Install != nil:
		return s.Install.Name
	case s.Upgrade != nil:
		return s.Upgrade.Name
	case s.Apply != nil && s.Apply.Path != "":
		return filepath.Base(s.Apply.Path)
	case s.Apply != nil:
		return history.RefOf(&unstructured.Unstructured{Object: s.Apply.Inline}).String()
	case s.Patch != nil:
		return describeSelection(s.Patch.Selection)
	case s.Delete != nil:
		return describeSelection(s.Delete.Selection)
	case s.Expect != nil && s.Expect.Log != "":
		return "log"
	case s.Expect != nil && s.Expect.File != "":
		return filepath.Base(s.Expect.File)
	case s.Expect != nil:
		return describeSelection(s.Expect.Selection)
	case s.Always != nil:
		return describeSelection(s.Always.Selection)
	case s.Fault != nil:
		return s.Fault.Name
	case s.Exec != nil && len(s.Exec.Command) > 0:
		return filepath.Base(s.Exec.Command[0])
	case s.Suite != nil && len(s.Suite.Command) > 0:
		return filepath.Base(s.Suite.Command[0])
	default:
		return s.Uninstall + s.Heal
	}
}

func describeSelection(s scenario.Selection) string {
	return strings.TrimSpace(cmp.Or(s.Object, s.Objects) + " " + labels.Set(s.Labels).String())
}
