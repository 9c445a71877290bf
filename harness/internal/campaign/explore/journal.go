package explore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/reports"
)

// journalName is in the report's folder for as long as an exploration is unfinished.
const journalName = "explore.journal"

// entry is a plan that has been run.
type entry struct {
	// Inputs is a digest of all that the result depends on.
	Inputs string      `json:"inputs"`
	Run    reports.Run `json:"run"`
	// Bug is set if it failed. It is the bug of an earlier plan if that had the same cause.
	Bug *reports.Bug `json:"bug,omitempty"`
	// Refused means that it had an excuse.
	Refused bool `json:"refused,omitempty"`
	// Split is set if its parts stand for it.
	Split division `json:"parts,omitempty"`
}

// journal lets an exploration that was interrupted, or killed, go on where it was.
type journal struct {
	file   *os.File
	inputs string
	// earlier are the plans that were run before, by ID.
	earlier map[string]entry
}

// openJournal keeps what an earlier exploration of the same inputs has run.
func openJournal(ctx context.Context, session *campaign.Session, trials []trial) (*journal, error) {
	j := &journal{inputs: inputs(ctx, session, trials), earlier: map[string]entry{}}
	if earlier, err := os.Open(session.Path(journalName)); err == nil {
		defer earlier.Close()
		// A kill may have cut the last entry short; that plan is run again.
		for decoder := json.NewDecoder(earlier); ; {
			var done entry
			if decoder.Decode(&done) != nil {
				break
			}
			if done.Inputs != j.inputs {
				session.Cluster.Log.Warn("starting afresh: the scenario, its files or the settings have changed since the interrupt")
				break
			}
			if done.Run.Verdict != reports.Error {
				j.earlier[done.Run.ID] = done
			}
		}
	}
	var err error
	if j.file, err = os.Create(session.Path(journalName)); err != nil {
		return nil, err
	}
	if len(j.earlier) > 0 {
		session.Cluster.Log.Warn(fmt.Sprintf("resuming: %d plans were run before the interrupt", len(j.earlier)))
	}
	for _, done := range j.earlier {
		err = errors.Join(err, j.add(done))
	}
	return j, err
}

// finished returns the entry of a plan that was run before, with all its parts.
func (j *journal) finished(t trial) (entry, bool) {
	done, ran := j.earlier[t.id()]
	if done.Split == nil {
		return done, ran
	}
	return done, t.divisible() && slices.Max(slices.Concat(done.Split...)) < len(t.changes) && !slices.ContainsFunc(t.parts(done.Split), func(part plan) bool {
		_, ran := j.finished(trial{t.subject, part})
		return !ran
	})
}

func (j *journal) add(done entry) error {
	done.Inputs = j.inputs
	return json.NewEncoder(j.file).Encode(done)
}

func (j *journal) close(unfinished bool) error {
	if err := j.file.Close(); err != nil || unfinished {
		return err
	}
	return os.Remove(j.file.Name())
}
