package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"
)

// jsonReader exists because YAML parsers refuse some JSON: surrogate pairs,
// long keys, and one object after another.
type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	offset  int
	at      Pos // of offset
	errs    *Errors

	document Pos
	values   int // of the document
}

func eachJSON(name string, text []byte, slips *Errors, visit func(*Node)) error {
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), at: Pos{File: name, Line: 1, Column: 1}, errs: slips}
	r.decoder.UseNumber()
	for len(bytes.TrimSpace(text[r.decoder.InputOffset():])) > 0 {
		node, err := r.value(0)
		if err != nil {
			return err
		}
		if node.Kind != Null {
			visit(node)
		}
	}
	return nil
}

func (r *jsonReader) token() (json.Token, Pos, error) {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	for ; r.offset < start; r.offset++ {
		if c := r.text[r.offset]; c == '\n' {
			r.at.Line, r.at.Column = r.at.Line+1, 1
		} else if utf8.RuneStart(c) {
			r.at.Column++
		}
	}
	token, err := r.decoder.Token()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, r.at, Errorf(r.at, "invalid JSON: %w%s", err, r.fix(start))
	}
	if !utf8.Valid(r.text[start:r.decoder.InputOffset()]) {
		return nil, r.at, Errorf(r.at, "this is not UTF-8 text; save the file as UTF-8")
	}
	return token, r.at, nil
}

func (r *jsonReader) fix(offset int) string {
	switch rest := r.text[offset:]; {
	case bytes.HasPrefix(rest, []byte("/")), bytes.HasPrefix(rest, []byte("#")):
		return "; JSON has no comments"
	case bytes.HasSuffix(bytes.TrimSpace(r.text[:offset]), []byte(",")) && len(rest) > 0 && (rest[0] == '}' || rest[0] == ']'):
		return "; remove the comma before it"
	default:
		return ""
	}
}

func (r *jsonReader) value(depth int) (*Node, error) {
	token, pos, err := r.token()
	if err != nil {
		return nil, err
	}
	if depth > MaxDepth {
		return nil, tooDeep(pos)
	}
	if depth == 0 {
		r.document, r.values = pos, 0
	}
	if r.values++; r.values > MaxValues {
		return nil, tooManyValues(r.document)
	}
	node := &Node{Pos: pos}
	switch token {
	case json.Delim('['):
		node.Kind = List
		err = r.items(node, depth)
	case json.Delim('{'):
		node.Kind = Map
		err = r.pairs(node, depth)
	default:
		return From(token, pos), nil
	}
	if err == nil {
		_, _, err = r.token()
	}
	return node, err
}

func (r *jsonReader) items(list *Node, depth int) error {
	for r.decoder.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, item)
	}
	return nil
}

func (r *jsonReader) pairs(object *Node, depth int) error {
	seen := keys{}
	for r.decoder.More() {
		key, pos, err := r.token()
		if err != nil {
			return err
		}
		r.values++
		value, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		if name := Text(key); seen.add(name, pos, r.errs) {
			object.Pairs = append(object.Pairs, Pair{Key: name, Pos: pos, Value: value})
		}
	}
	return nil
}
