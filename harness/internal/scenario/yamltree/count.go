package yamltree

import "bytes"

// values is about the number of keys and values on a line. The parser holds a
// whole document, at 200 bytes a value, so they are counted beforehand, by their punctuation.
func values(line []byte) int {
	var colons, commas, items int
	for i, c := range line {
		switch c {
		case ':':
			colons++
		case ',':
			commas++
		case '[':
			items++
		case '-', '?':
			if i+1 == len(line) || line[i+1] <= ' ' {
				items++
			}
		}
	}
	return max(2*colons, commas) + items
}

// CheckValues refuses a file whose documents have more than limit keys and values together.
func CheckValues(name string, text []byte, limit int) error {
	count := 0
	for line := range bytes.Lines(text) {
		if count += values(line); count > limit {
			return Errorf(Pos{File: name}, "the file has more keys and values than the value %w of %d", ErrLimit, limit)
		}
	}
	return nil
}

// checkDocuments refuses YAML with a document of more than MaxValues.
func checkDocuments(name string, text []byte) error {
	number, start, count := 0, 1, 0
	for line := range bytes.Lines(text) {
		if number++; bytes.HasPrefix(line, []byte("---")) && (len(line) == 3 || line[3] <= ' ') {
			start, count = number, 0
		}
		if count += values(line); count > MaxValues {
			return tooManyValues(Pos{File: name, Line: start, Column: 1})
		}
	}
	return nil
}

func tooManyValues(document Pos) error {
	return Errorf(document, "this document has more keys and values than the value %w of %d; if it is a List, make each item a document", ErrLimit, MaxValues)
}
