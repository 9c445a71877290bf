package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
)

// FileName is the history's name in a run's folder.
const FileName = "history.jsonl"

// holdBack is how long a record waits before it is written. An operator can
// log a Secret's value before the watch has delivered that Secret.
const holdBack = 2 * time.Second

const bufferSize = 64 << 10

// Log is a history that is being recorded. It is safe for concurrent use.
type Log struct {
	began    time.Time
	path     string
	scrubber scrubber
	closing  chan struct{}
	closed   chan struct{}
	failed   chan error

	writing sync.Mutex
	file    *os.File
	out     *bufio.Writer
	err     error

	mu          sync.Mutex
	held        []Record
	subscribers []func(Record)
	lines       lineBudget
	ended       bool
}

// Create begins a history at path. It adds to credentials, and keeps them out of
// the file. Each subscriber sees every record, in order, one at a time, as it is
// but for a Secret's values; it must not block or record.
func Create(path string, header Header, credentials *redact.Set, subscribers ...func(Record)) (*Log, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	l := &Log{
		began: time.Now(), path: path, scrubber: scrubber{credentials}, file: file, out: bufio.NewWriterSize(file, bufferSize),
		closing: make(chan struct{}), closed: make(chan struct{}), failed: make(chan error, 1),
		subscribers: subscribers, lines: newLineBudget(),
	}
	header.Version, header.Began, header.DigestKey = Version, l.began, redact.KeyFingerprint()
	l.Record(Record{Header: &header})
	go l.write()
	return l, nil
}

// Subscribe adds a subscriber, which sees the records from here on.
func (l *Log) Subscribe(subscriber func(Record)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.subscribers = append(l.subscribers, subscriber)
}

// Now is the time since the run began.
func (l *Log) Now() time.Duration { return time.Since(l.began) }

// Failed yields the cause if the history cannot be written.
func (l *Log) Failed() <-chan error { return l.failed }

// Record adds r to the history. After Close it does nothing.
func (l *Log) Record(r Record) {
	r = l.scrubber.learn(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	r.At = l.Now()
	if r.Line != nil {
		for _, line := range l.lines.admit(r.At, r.Line) {
			l.add(Record{At: r.At, Line: line})
		}
		return
	}
	l.add(r)
}

// MarkIf adds mark if holds reports true, with no record between the two, so that
// the mark is judged on the very state that holds saw. holds must not record.
func (l *Log) MarkIf(mark Mark, holds func() bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || !holds() {
		return false
	}
	l.add(Record{At: l.Now(), Mark: &mark})
	return true
}

func (l *Log) add(r Record) {
	l.held = append(l.held, r)
	for _, subscriber := range l.subscribers {
		subscriber(r)
	}
}

// Flush brings the file up to date. It is for a run at rest, whose Secrets are all known.
func (l *Log) Flush() {
	l.writing.Lock()
	l.try(l.revise)
	l.writing.Unlock()
	l.flush(l.Now())
}

// Close writes what is held back, and returns the first error of any write.
func (l *Log) Close() error {
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	close(l.closing)
	<-l.closed
	return errors.Join(l.err, l.file.Close())
}

func (l *Log) write() {
	defer close(l.closed)
	tick := time.NewTicker(holdBack / 4)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			l.flush(l.Now() - holdBack)
		case <-l.closing:
			l.Flush()
			return
		}
	}
}

// flush writes the records up to a time. After an error it only discards them.
func (l *Log) flush(upTo time.Duration) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	n := 0
	for n < len(l.held) && l.held[n].At <= upTo {
		n++
	}
	due := l.held[:n]
	l.held = append([]Record(nil), l.held[n:]...)
	l.mu.Unlock()

	l.try(func() error {
		for _, r := range due {
			if err := l.encode(l.out, r); err != nil {
				return err
			}
		}
		return l.out.Flush()
	})
}

// try writes, unless an earlier write has failed. The caller holds l.writing.
func (l *Log) try(write func() error) {
	if l.err != nil {
		return
	}
	if err := write(); err != nil {
		l.err = fmt.Errorf("writing the history: %w", err)
		l.failed <- l.err
	}
}

func (l *Log) encode(to io.Writer, r Record) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(l.scrubber.scrub(r))
}
