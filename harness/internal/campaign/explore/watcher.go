package explore

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// watcher follows a run as it goes, so that one which is stuck need not wait out
// its timeout where that would tell nothing new. No finding rests on such a run.
type watcher struct {
	mu  sync.Mutex
	log *history.Log
	// step is the latest record of one, or has the verb teardown.
	step history.Step
	// stepped is when that came, and changed when any object last changed.
	stepped, changed time.Time
}

const teardown = "teardown"

func (w *watcher) follow(log *history.Log) {
	log.Subscribe(func(r history.Record) {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch {
		case r.Step != nil:
			w.log, w.step, w.stepped, w.changed = log, *r.Step, time.Now(), time.Now()
		case r.Mark != nil && r.Mark.Kind == history.Teardown:
			w.step, w.stepped = history.Step{Verb: teardown}, time.Now()
		case r.Change != nil && r.Change.Resource != "leases" && r.Change.Resource != "events":
			w.changed = time.Now()
		}
	})
}

// still is how long nothing has changed. A run is never still before its operators are installed.
func (w *watcher) still() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.log == nil || w.step.Traits.Has(history.Installs) && w.step.Phase == history.Began {
		return 0
	}
	return time.Since(w.changed)
}

// stall is a run that is stuck, with what would be found if its time ran out now.
type stall struct {
	diagnosis
	findings []reports.Finding
	lasted   time.Duration
}

// watch calls stuck once a second while the run in dir is stuck, until that reports true or ctx ends.
func (w *watcher) watch(ctx context.Context, a attempt, dir string, edited func() *scenario.Scenario, stuck func(stall) bool) {
	var last stall
	var looked time.Time
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		w.mu.Lock()
		log, step, stepped, changed := w.log, w.step, w.stepped, w.changed
		w.mu.Unlock()
		if log == nil || time.Since(stepped) < a.grace() || !judged(edited().Steps, step) {
			last = stall{}
			continue
		}
		// Looking means reading the whole history, so it is done ever less often, and seldom if nothing has changed.
		pause := time.Since(stepped) / 3
		if len(last.findings) > 0 && changed.Before(looked) {
			pause *= 2
		}
		if time.Since(looked) > pause {
			last, looked = a.look(log, dir, edited(), step, time.Since(changed)), time.Now()
		} else if changed.After(looked) && last.symptom != quiesces {
			last = stall{}
		}
		if last.lasted = time.Since(stepped); (len(last.findings) > 0 || last.excuse != "") && stuck(last) {
			return
		}
	}
}

// judged reports whether the wait in or after a step ends in a finding if it runs out.
func judged(steps []scenario.Step, step history.Step) bool {
	if step.Verb == teardown || step.Index >= len(steps) {
		return true
	}
	s := steps[step.Index]
	return step.Phase == history.Began && (s.Settle != nil && !s.Settle.Lenient && len(s.Settle.Findings) == 0 || s.Delete != nil || s.Expect != nil && s.Expect.For == 0 && s.Fails == "")
}

// look finds nothing in a run that is not stuck, and in a history that cannot be read yet.
func (a attempt) look(log *history.Log, dir string, s *scenario.Scenario, step history.Step, still time.Duration) stall {
	var now time.Duration
	if still > s.Quiet {
		now = log.Now()
		log.Flush()
	}
	judge := check.NewJudge()
	for r, err := range history.Read(filepath.Join(dir, history.FileName)) {
		if err != nil {
			return stall{}
		}
		judge.Observe(r)
		now = max(now, r.At)
	}
	_, restless := judge.Rest(now)
	patient := judge.Patience(now) > 0
	end := history.Mark{Kind: history.Deadline}
	if step.Verb == teardown {
		end.Kind = history.TornDown
	}
	judge.Observe(history.Record{At: now, Mark: &end})
	// The settle's own finding only says that a wait has run out.
	findings := slices.DeleteFunc(failing(judge.Findings()), func(f reports.Finding) bool { return f.Check == "settle" })
	loops := slices.ContainsFunc(findings, func(f reports.Finding) bool { return f.Check == quiesces && f.Reason != "NeverRests" })
	switch {
	case !loops && (restless != "" || still < a.grace()):
		return stall{}
	case step.Verb == "expect":
		findings = slices.Insert(findings, 0, reports.Finding{Check: step.Verb, Step: step.Name, Severity: reports.SeverityFail, Message: step.Summary + " does not hold"})
	case len(findings) == 0 && patient && step.Verb == "settle":
		return a.disregarded(dir, s)
	case len(findings) == 0 && step.Verb != teardown && step.Index == len(s.Steps):
		differences, _ := differential.Compare(dir, a.clean, run.CheckConfigs(s)[endstate.SameEndState]) // the run itself will meet the error
		for _, difference := range differences {
			findings = append(findings, difference.Finding)
		}
	}
	if len(findings) == 0 {
		return stall{}
	}
	d, err := a.diagnose(dir, s, findings)
	if err != nil {
		return stall{}
	}
	return stall{diagnosis: d, findings: failing(findings)}
}

// grace is how long a run must stand still to count as stuck.
func (s *subject) grace() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pause + max(2*s.bound.Quiet, 2*time.Second)
}

// recovered notes that a run went on to pass after it had seemed stuck for that long.
func (s *subject) recovered(after time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause = max(s.pause, after)
}
