package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// longestRecord is well above the largest object that etcd stores.
const longestRecord = 32 << 20

// Read yields the records of a saved history, and ends at the first error.
func Read(path string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer func() { _ = file.Close() }()
		decode(path, file)(yield)
	}
}

func decode(name string, from io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, longestRecord)
		line, version := 1, 0
		for ; lines.Scan(); line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			r, err := parse(lines.Bytes(), version == 0)
			if err != nil {
				yield(Record{}, fmt.Errorf("%s:%d: %w", name, line, err))
				return
			}
			if version == 0 {
				version = r.Header.Version
			}
			if migrate(r, version); !yield(r, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Record{}, fmt.Errorf("%s:%d: the record is past the limit of %d MiB", name, line, longestRecord>>20))
		case err != nil:
			yield(Record{}, fmt.Errorf("%s:%d: %w", name, line, err))
		case version == 0:
			yield(Record{}, fmt.Errorf("%s: the history is empty", name))
		}
	}
}

func parse(line []byte, first bool) (Record, error) {
	var r Record
	switch err := json.Unmarshal(line, &r); {
	case err != nil:
		return r, fmt.Errorf("not a record of a history: %w", err)
	case first && r.Header == nil:
		return r, errors.New("not a history: it does not begin with a header")
	case first && (r.Header.Version < 1 || r.Header.Version > Version):
		return r, fmt.Errorf("the history has version %d, and this seatrial reads up to %d; use a newer one", r.Header.Version, Version)
	case r.Change != nil && r.Change.Object == nil:
		return r, errors.New("the change has no object")
	}
	return r, nil
}
