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
}

// journal lets an exploration that was interrupted, or killed, go on where it was.
type journal struct {
	file   *os.File
	inputs string
}

// openJournal calls restore for each of trials that an earlier exploration of the same inputs run.
func openJournal(ctx context.Context, session *campaign.Session, trials []trial, restore func(entry)) (*journal, error) {
	j := &journal{inputs: inputs(ctx, session, trials)}
	var kept []entry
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
			if done.Run.Verdict != reports.Error && slices.ContainsFunc(trials, func(t trial) bool { return t.id() == done.Run.ID }) {
				kept = append(kept, done)
			}
		}
	}
	var err error
	if j.file, err = os.Create(session.Path(journalName)); err != nil {
		return nil, err
	}
	if len(kept) > 0 {
		session.Cluster.Log.Warn(fmt.Sprintf("resuming: %d plans were run before the interrupt", len(kept)))
	}
	for _, done := range kept {
		restore(done)
		err = errors.Join(err, j.add(done))
	}
	return j, err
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
