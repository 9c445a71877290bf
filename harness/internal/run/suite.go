package run

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/run/junit"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// suiteTurn lets one suite run at a time. The tools write their reports into the repository,
// and KUTTL its kubeconfig, which would send one run's scripts to another's cluster.
var suiteTurn = make(chan struct{}, 1)

// colour would join a test's name to the letter that ends its escape sequence.
var colour = regexp.MustCompile(`\x1b\[[0-9;]*m|\x08`)

func (r *run) Suite(ctx context.Context, s step) ([]history.Ref, error) {
	select {
	case suiteTurn <- struct{}{}:
		defer func() { <-suiteTurn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	setUp, done := context.WithTimeout(ctx, setUpBudget)
	defer done()
	if err := r.operators.Adopt(setUp); err != nil {
		return nil, err
	}
	raw, err := os.CreateTemp(r.private, "suite-")
	if err != nil {
		return nil, err
	}
	defer raw.Close()

	timeout := cmp.Or(s.Suite.Timeout, scenario.DefaultSuiteTimeout)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reports := junit.Watch(s.Suite.Dir, s.Suite.Command)
	ended := r.execHere(timed, s.Suite.Command, s.Suite.Dir, s.Suite.Env, raw)
	timedOut := timed.Err() != nil
	if _, ran := errors.AsType[exitStatus](ended); ended != nil && !ran {
		return nil, fmt.Errorf("%s: %w", s.Pos, ended)
	}
	tests := reports.Tests()
	last, err := r.saveOutput(raw, fmt.Sprintf("suite-%d.log", s.index+1), tests)
	if err != nil {
		return nil, err
	}
	var failedTests []string
	for _, test := range tests {
		if r.history.Record(history.Record{Test: &test}); test.Failed {
			failedTests = append(failedTests, test.Name)
		}
	}
	program := filepath.Base(s.Suite.Command[0])
	switch {
	case ended != nil && timedOut:
		return nil, &failure{reason: "CommandTimedOut", message: fmt.Sprintf("%s had not ended after %s", program, timeout), details: lastOutput(last)}
	case len(failedTests) > 0:
		return nil, &failure{reason: "TestFailed", message: fmt.Sprintf("%s: these tests failed: %s", program, strings.Join(failedTests, ", "))}
	case ended != nil:
		return nil, &failure{reason: "CommandFailed", message: fmt.Sprintf("%s: %v", program, ended), details: lastOutput(last)}
	}
	return nil, nil
}

// saveOutput puts a suite's output into the run's folder, without credentials, and returns its
// end. A test gets each namespace that a line names beside it, as KUTTL's and Chainsaw's do.
func (r *run) saveOutput(raw *os.File, name string, tests []history.Test) (string, error) {
	saved, err := os.Create(filepath.Join(r.dir, name))
	if err != nil {
		return "", err
	}
	namespaces := ask(r.monitor, (*check.Judge).SuiteNamespaces)
	var last tail
	to := bufio.NewWriter(io.MultiWriter(saved, &last))
	for from := bufio.NewReader(io.NewSectionReader(raw, 0, math.MaxInt64)); err == nil; {
		var line string
		line, err = from.ReadString('\n')
		line = colour.ReplaceAllString(line, "")
		junit.Place(tests, namespaces, line)
		_, _ = to.WriteString(redact.WithoutDigests(r.credentials.Text(line))) // Flush reports it
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	err = errors.Join(err, to.Flush(), saved.Close())
	return last.String(), err
}
