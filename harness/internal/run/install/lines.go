package install

import (
	"bytes"
	"strings"
)

// maxLine bounds a recorded line, in bytes. The rest of a longer one is dropped.
const maxLine = 16 << 10

// lineWriter cuts a stream into lines.
type lineWriter struct {
	emit    func(line string)
	pending []byte
	cut     bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		room := maxLine - len(w.pending)
		w.cut = w.cut || len(piece) > room
		w.pending = append(w.pending, piece[:min(len(piece), room)]...)
		if whole {
			w.endLine()
		}
	}
	return len(p), nil
}

// flush emits a last line that has no end.
func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.endLine()
	}
}

func (w *lineWriter) endLine() {
	line := strings.TrimSuffix(string(w.pending), "\r")
	if w.cut {
		line += " [cut]"
	}
	w.pending, w.cut = w.pending[:0], false
	w.emit(line)
}
