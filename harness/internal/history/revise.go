package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// revise scrubs again what has been written, with all that is known now. A value
// may reach a Secret long after it was logged, and an object may take a name long
// after a Secret held it. Left as it is, the first would be a leak, and either
// would read as a change to a field that did not change.
func (l *Log) revise() error {
	revised := map[int][]byte{}
	err := l.eachLine(func(n int, line string) error {
		if !l.scrubber.Mentions(line) {
			return nil
		}
		var r Record
		if err := json.Unmarshal([]byte(l.scrubber.Restore(line)), &r); err != nil {
			return err
		}
		var again bytes.Buffer
		if err := l.encode(&again, r); err != nil {
			return err
		}
		if again.String() != line {
			revised[n] = again.Bytes()
		}
		return nil
	})
	if err != nil || len(revised) == 0 {
		return err
	}
	return l.rewrite(revised)
}

// rewrite replaces the file with one that has other lines in some places.
func (l *Log) rewrite(revised map[int][]byte) error {
	next, err := os.Create(filepath.Join(filepath.Dir(l.path), "."+FileName+".next"))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(next, bufferSize)
	err = l.eachLine(func(n int, line string) error {
		if revised[n] != nil {
			line = string(revised[n])
		}
		_, err := out.WriteString(line)
		return err
	})
	if err = errors.Join(err, out.Flush()); err == nil {
		err = os.Rename(next.Name(), l.path)
	}
	if err != nil {
		return errors.Join(err, next.Close(), os.Remove(next.Name()))
	}
	old := l.file
	l.file, l.out = next, out
	return old.Close()
}

// eachLine reads the file from its start. A line has its end.
func (l *Log) eachLine(do func(n int, line string) error) error {
	lines := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, 1<<62), bufferSize)
	for n := 0; ; n++ {
		line, err := lines.ReadString('\n')
		if !strings.HasSuffix(line, "\n") && errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = do(n, line)
		}
		if err != nil {
			return err
		}
	}
}
