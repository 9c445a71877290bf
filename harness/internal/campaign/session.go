package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// closeBudget bounds the removal of a backend's clusters.
const closeBudget = time.Minute

// Settings say how runs are run.
type Settings struct {
	Backend string
	Cluster cluster.Options
	// Out is the report's folder.
	Out  string
	Seed int64
	// Repeat makes each run that many times, with the seed counted up.
	Repeat int
	// Parallel is 0 for what the backend and the machine bear.
	Parallel int
	// Keep leaves the cluster of the last run.
	Keep          bool
	KeepOnFailure bool
	Pause         func(ctx context.Context, id, kubeconfig string)
}

// Check refuses settings that make no sense.
func (s Settings) Check() error {
	switch {
	case s.Repeat < 1 || s.Repeat > mostRepeats:
		return fmt.Errorf("--repeat is %d, and must be from 1 to %d", s.Repeat, mostRepeats)
	case s.Parallel < 0:
		return fmt.Errorf("--parallel is %d, and cannot be negative", s.Parallel)
	}
	return CheckBackend(s.Backend, s.Cluster)
}

const mostRepeats = 10_000

// Session is an open backend.
type Session struct {
	Settings
	// Output is Out, held from Begin until Write.
	Output *reports.Output
	runner *run.Runner
	// chosen means that Parallel is the user's.
	chosen bool
	// credentials has, by its id, the *redact.Set of a case's first run.
	credentials sync.Map
}

// Begin checks settings, takes the report's folder, and calls Open. Until Write,
// the report there says that it is unfinished.
func Begin(ctx context.Context, settings Settings) (*Session, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	output, err := reports.OpenOutput(settings.Out)
	if err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	if err := output.Withdraw(Version()); err != nil {
		return nil, errors.Join(fmt.Errorf("--out: %w", err), output.Close())
	}
	session := Open(ctx, settings)
	session.Output = output
	return session, nil
}

// Open starts the backend of settings that have passed Check. If it cannot,
// every run of the session says why.
func Open(ctx context.Context, settings Settings) *Session {
	if settings.Cluster.Log == nil {
		settings.Cluster.Log = slog.New(slog.DiscardHandler)
	}
	if err := run.Sweep(settings.Cluster.Log); err != nil {
		settings.Cluster.Log.Warn("an earlier run's folder stays", "error", err)
	}
	backend, err := backends[settings.Backend](ctx, settings.Cluster)
	if err != nil {
		backend = unavailable{err}
	}
	chosen := settings.Parallel > 0 && backend.Traits().ClusterPerRun
	if !chosen {
		settings.Parallel = backend.Traits().Parallel
	}
	// A pause needs the terminal to itself.
	if settings.Pause != nil {
		settings.Parallel = 1
	}
	return &Session{Settings: settings, chosen: chosen, runner: &run.Runner{
		Backend: backend, Offline: settings.Cluster.Offline,
		Log: settings.Cluster.Log, KeepOnFailure: settings.KeepOnFailure, Pause: settings.Pause,
	}}
}

// Close removes the session's clusters, also after ctx has ended.
func (s *Session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeBudget)
	defer cancel()
	return s.runner.Backend.Close(ctx)
}

// Traits are those of its backend.
func (s *Session) Traits() cluster.Traits { return s.runner.Backend.Traits() }

// Capacity is how many runs may now be open at once, if no more than Parallel are at work.
func (s *Session) Capacity() int {
	if s.chosen {
		return s.Parallel
	}
	return cmp.Or(s.Traits().Capacity, s.Parallel)
}

// Path is the place of a file that a report names.
func (s *Session) Path(name string) string { return filepath.Join(s.Out, name) }

// Jobs returns a job for each repeat of each case.
func (s *Session) Jobs(cases ...scenario.Case) []Job {
	var jobs []Job
	for _, c := range cases {
		for repeat := range s.Repeat {
			jobs = append(jobs, Job{Case: c, Seed: s.Seed + int64(repeat), Repeat: repeat, Dir: Folder(c.ID, repeat)})
		}
	}
	return jobs
}

// RunAll runs jobs side by side, and calls done for each, one at a time. It
// returns the runs in the jobs' order, without those that an interrupt cut short.
func (s *Session) RunAll(ctx context.Context, jobs []Job, done func(Job, reports.Run)) []reports.Run {
	var (
		group    errgroup.Group
		mu       sync.Mutex
		finished = make([]*reports.Run, len(jobs))
	)
	group.SetLimit(s.Parallel)
	for i, job := range jobs {
		job.Keep = s.Keep && i == len(jobs)-1
		// With more runs than places, a cluster can serve several. One that may be kept is new.
		if job.Reuse == nil && len(jobs) > s.Parallel && !job.Keep && !s.KeepOnFailure {
			job.Reuse = &cluster.Reuse{}
		}
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			if run := s.Run(ctx, job); ctx.Err() == nil || run.Verdict != reports.Error {
				mu.Lock()
				defer mu.Unlock()
				finished[i] = &run
				done(job, run)
			}
			return nil
		})
	}
	_ = group.Wait() // a run's error is its verdict
	runs := make([]reports.Run, 0, len(jobs))
	for _, run := range finished {
		if run != nil {
			runs = append(runs, *run)
		}
	}
	return runs
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Folder is where a run's files go, relative to the report's folder. Nothing
// in an id can lead outside it, and its digest keeps like ids apart.
func Folder(id string, repeat int) string {
	slug := notInName.ReplaceAllString(strings.ToLower(id), "-")
	digest := sha256.Sum256([]byte(id))
	name := strings.TrimLeft(fmt.Sprintf("%s-%x", strings.Trim(slug[:min(len(slug), 80)], "-"), digest[:4]), "-")
	if repeat > 0 {
		name += "-" + strconv.Itoa(repeat)
	}
	return filepath.Join("runs", name)
}
