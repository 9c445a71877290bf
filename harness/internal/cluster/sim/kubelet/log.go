package kubelet

import (
	"bytes"
	"sync"
	"time"
)

const (
	// maxLog is what a kubelet keeps before it rotates a log.
	maxLog = 10 << 20
	// maxLine is where a line without an end is cut into entries.
	maxLine = 1 << 20
	// lineCost is about what a line takes beside its text.
	lineCost = 64
)

type line struct {
	at   time.Time
	text string
}

// log is the latest output of a container.
type log struct {
	mu    sync.Mutex
	lines []line
	// dropped counts the lines that came before lines[0].
	dropped, size int
	partial       []byte
	closed        bool
	grew          chan struct{}
}

func newLog() *log { return &log{grew: make(chan struct{})} }

func (l *log) Write(output []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for text := range bytes.Lines(output) {
		if l.partial = append(l.partial, text...); text[len(text)-1] == '\n' || len(l.partial) >= maxLine {
			l.flush()
		}
	}
	close(l.grew)
	l.grew = make(chan struct{})
	return len(output), nil
}

func (l *log) flush() {
	l.lines = append(l.lines, line{time.Now(), string(l.partial)})
	l.size += len(l.partial) + lineCost
	l.partial = l.partial[:0]
	for l.size > maxLog {
		l.size -= len(l.lines[0].text) + lineCost
		l.lines = l.lines[1:]
		l.dropped++
	}
}

// close is called once, after the last Write.
func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.flush()
	}
	l.closed = true
	close(l.grew)
}

// read returns the lines from a number on, and the next number. more is closed
// when there is something new, and is nil if there never will be.
func (l *log) read(from int) (lines []line, next int, more <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		more = l.grew
	}
	return l.lines[max(from-l.dropped, 0):], l.dropped + len(l.lines), more
}

// tail is as much of the end as fits a termination message.
func (l *log) tail() string {
	lines, _, _ := l.read(0)
	var text []byte
	for _, line := range lines[max(len(lines)-80, 0):] {
		text = append(text, line.text...)
	}
	return string(text[max(len(text)-2048, 0):])
}
