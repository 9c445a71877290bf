package explore

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// The checks that plans treat apart.
const (
	noCrash    = "no-crash"
	keepsData  = "keeps-data"
	quiesces   = "quiesces"
	cleansUp   = "cleans-up"
	idempotent = "idempotent"
)

// keepsMetadata is a symptom that names no child: one function mostly merges the metadata of all.
const keepsMetadata = "keeps labels or annotations"

// diagnosis is what the history of a plan's run shows.
type diagnosis struct {
	// symptom is equal for runs that fail alike, and empty for one that does not fail.
	symptom string
	// excuse is set instead if the failure is not the operator's.
	excuse string
	// differs says how a child is wrong, where the findings only show what came of that.
	differs string
	// others are all its symptoms, unless one of them could hide more.
	others []string
	// erring is how the error begins that the operator keeps logging, if there is one.
	erring string
	// merges marks a label or an annotation that stays, also if that is in a pod template.
	merges bool
	// lag is set if nothing is wrong but an observedGeneration.
	lag *scenario.Exception
	// grave marks a crash or a loss of data.
	grave bool
	// unworkable means that a spec on the way did not work.
	unworkable bool
}

var (
	// generated is the random end of a name, such as a pod's.
	generated = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)
	// frame is a place in a stack trace, and library one that is not the operator's own.
	frame   = regexp.MustCompile(`[\w./@-]+\.\w+(:|", line )\d+`)
	library = regexp.MustCompile(`/(runtime|k8s\.io|sigs\.k8s\.io|site-packages)/`)
)

func failing(findings []reports.Finding) []reports.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f reports.Finding) bool { return f.Severity != reports.SeverityFail })
}

// diagnose reads the history in dir, of a run of s that has these findings.
func (a attempt) diagnose(dir string, s *scenario.Scenario, findings []reports.Finding) (diagnosis, error) {
	if findings = failing(findings); len(findings) == 0 && !a.mayBeDisregarded() {
		return diagnosis{}, nil
	}
	t, err := readTrace(history.Read(filepath.Join(dir, history.FileName)), s.Steps)
	if err != nil {
		return diagnosis{}, err
	}
	d := diagnosis{unworkable: t.unworkable}
	if len(findings) == 0 {
		d.excuse = a.resource.news(t, t.objected)
		return d, nil
	}
	// Nothing excuses these, and they must not hide behind a known failure that came first.
	if i := slices.IndexFunc(findings, func(f reports.Finding) bool { return f.Check == noCrash || f.Check == keepsData }); i >= 0 {
		d.symptom, d.grave = words(symptomOf(findings[i]), placeOf(findings[i])), true
		return d, nil
	}
	if slices.Contains(a.races, symptomOf(findings[0])) {
		d.excuse = raced
		return d, nil
	}
	excuse := firstOf(notReached, webhookWasDown)
	if a.excuse != nil {
		excuse = firstOf(excuse, a.excuse)
	}
	if d.excuse = excuse(failure{t, findings, a.resource}); d.excuse != "" {
		return d, nil
	}
	d.lag, d.erring = lagOf(failure{t, findings, a.resource}), t.erring()
	switch first := findings[0]; {
	case d.lag != nil:
		d.symptom = words(graph.GenerationBehind, d.lag.Object)
		d.others = []string{d.symptom}
	case a.drift && first.Check == endstate.SameEndState:
		// Which child it was is the plan's choice, and says nothing of the cause.
		d.symptom = words("drift", first.Reason, first.Cause)
	case first.Check == "suite":
		d.symptom = t.suiteSymptom(first)
	case a.resource == nil:
		d.symptom = symptomOf(first)
	case slices.ContainsFunc(findings, func(f reports.Finding) bool { return f.Check == quiesces }):
		d.symptom = quiesces // a loop shows now in this object, now in that
	case first.Check == "expect":
		d.symptom = words("unmet", a.covers[0])
	default:
		// What is wrong with a child says more of the cause than what has come of that.
		if d.symptom = symptomOf(first); !t.wroteAll(s.Steps) {
			break
		}
		differences, err := differential.Compare(dir, a.clean, run.CheckConfigs(s)[endstate.SameEndState])
		if len(differences) == 0 {
			return d, err
		}
		d.merges = staysInMetadata(differences[0])
		if d.symptom = t.symptomOf(differences[0]); first.Check == converges {
			d.differs = differences[0].Message
		}
		if first.Check == endstate.SameEndState {
			for _, difference := range differences {
				d.others = append(d.others, t.symptomOf(difference))
			}
		}
	}
	return d, nil
}

func symptomOf(f reports.Finding) string {
	return words(f.Reason, family(generated.ReplaceAllString(f.Object, "")))
}

// placeOf is where an operator's own code crashed, if its log tells.
func placeOf(f reports.Finding) string {
	for _, place := range frame.FindAllString(strings.Join(f.Explanation, "\n"), -1) {
		if !library.MatchString(place) && strings.Contains(place, "/") {
			return path.Base(place)
		}
	}
	return ""
}

func (t *trace) symptomOf(first endstate.Difference) string {
	child := family(first.Object)
	switch {
	case first.Reason != "FieldDiffers":
		return words(first.Reason, child)
	case first.Extra && first.Field.Under("metadata"):
		return keepsMetadata
	case !t.updated(first.Object) && !staysInMetadata(first):
		return words("not updated", child)
	case first.Extra:
		return words("kept in", child)
	default:
		return words(first.Field.Unkeyed().String(), "of", child)
	}
}

func staysInMetadata(d endstate.Difference) bool { return d.Extra && d.Field.Through("metadata") }

func (t *trace) erring() string {
	for _, o := range t.world.Resources().Sorted() {
		if failure := t.world.Failing(o, t.world.Now); failure != nil {
			return field.Clip(t.gist(failure.Text), 100) // what follows is mostly the value
		}
	}
	return ""
}

func (t *trace) wroteAll(steps []scenario.Step) bool {
	for i, step := range slices.Backward(steps) {
		if acts(step) {
			_, passed := t.written[i]
			return passed
		}
	}
	return true
}

// updated reports whether an operator has changed an object in a later step than the one
// that led to it. Which of two quick steps a change falls in is chance.
func (t *trace) updated(object string) bool {
	var steps []int
	for _, e := range t.edits {
		if e.Writer.Known() && t.portable(e.Object.String()) == object {
			steps = append(steps, e.step)
		}
	}
	return len(slices.Compact(steps)) > 1
}
