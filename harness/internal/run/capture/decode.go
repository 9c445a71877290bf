package capture

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	sigsjson "sigs.k8s.io/json"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// A list is decoded an item at a time. As one value, that of a large cluster would take gigabytes.

// list hands on its items. Those of a PodList and the like lack their kind, and wait for the list's.
type list struct {
	add     func(graph.Fields)
	mu      sync.Mutex
	untyped []graph.Fields
}

func (l *list) item(value any) {
	item, _ := value.(map[string]any)
	if item["kind"] != nil {
		l.add(item)
	} else if item != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.untyped = append(l.untyped, item)
	}
}

// end takes the rest of the document, which is an object unless it is a list.
func (l *list) end(value any) {
	document, _ := value.(map[string]any)
	items, _ := document["items"].([]any)
	if whole, isArray := value.([]any); isArray {
		items = whole
	}
	for _, item := range items {
		l.item(item)
	}
	kind, isList := strings.CutSuffix(graph.Fields(document).String("kind"), "List")
	for _, item := range l.untyped {
		item["apiVersion"], item["kind"] = document["apiVersion"], kind
		l.add(item)
	}
	if l.untyped = nil; !isList || graph.Fields(document).String("metadata", "name") != "" {
		l.add(document)
	}
}

func decodeJSON(ctx context.Context, text *bufio.Reader, add func(graph.Fields)) error {
	decoder, items := sigsjson.NewDecoderCaseSensitivePreserveInts(text), &list{add: add}
	array := func() (err error) {
		for err == nil && decoder.More() {
			var item any
			err = errors.Join(decoder.Decode(&item), ctx.Err())
			items.item(item)
		}
		if err == nil {
			_, err = decoder.Token()
		}
		return err
	}
	for {
		opening, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		document := map[string]any{}
		for fmt.Sprint(opening) == "{" && err == nil && decoder.More() {
			var key, value any
			if key, err = decoder.Token(); err == nil && key != "items" {
				err = decoder.Decode(&value)
				document[fmt.Sprint(key)] = value
			} else if value, err = decoder.Token(); err == nil && fmt.Sprint(value) == "[" {
				err = array()
			}
		}
		if err == nil {
			err = array() // the items of a bare array, or only the end of a document
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("invalid JSON after byte %d: %w", decoder.InputOffset(), err)
		}
		items.end(document)
	}
}

// decodeYAML cuts the text at each "- " of items, and decodes the parts side by side.
// It also copes with outputs of kubectl that were joined without "---".
func decodeYAML(ctx context.Context, text *bufio.Reader, add func(graph.Fields)) error {
	items := &list{add: add}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var document, item part
	endItem := func() {
		if part := item; len(part.text) > 0 {
			group.Go(func() error { return part.decode(func(value any) { items.item(value.([]any)[0]) }) })
		}
		item = part{}
	}
	endDocument := func() error {
		endItem()
		err := errors.Join(group.Wait(), document.decode(items.end), ctx.Err())
		document = part{}
		return err
	}
	inItems, dash := false, []byte(nil)
	for number := 1; ; number++ {
		line, err := text.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return errors.Join(err, group.Wait())
		}
		bare := bytes.TrimSpace(line)
		isKey := len(bare) > 0 && !bytes.ContainsAny(line[:1], " \t#-")
		separates := bytes.HasPrefix(line, []byte("---"))
		if len(line) == 0 || separates || isKey && bytes.HasPrefix(line, []byte("apiVersion:")) && document.hasKey("apiVersion:") {
			if err := endDocument(); err != nil || len(line) == 0 {
				return err
			}
		}
		if inItems && dash == nil && bytes.HasPrefix(bare, []byte("- ")) {
			dash = bytes.Clone(line[:bytes.IndexByte(line, '-')+2])
		}
		switch {
		case separates:
			inItems = false
		case isKey && string(bare) == "items:":
			inItems, dash = true, nil
		case isKey || !inItems || dash == nil:
			inItems = inItems && !isKey
			document.add(number, line)
		case bytes.HasPrefix(line, dash):
			endItem()
			fallthrough
		default:
			item.add(number, line)
		}
	}
}

// part is some lines of YAML.
type part struct {
	line int
	text []byte
}

func (p *part) add(number int, line []byte) {
	if p.text == nil {
		p.line = number
	}
	p.text = append(p.text, line...)
}

func (p part) hasKey(key string) bool {
	return bytes.HasPrefix(p.text, []byte(key)) || bytes.Contains(p.text, []byte("\n"+key))
}

func (p part) decode(use func(any)) error {
	var value any
	if err := utilyaml.Unmarshal(p.text, &value); err != nil {
		return fmt.Errorf("invalid YAML in the object that begins on line %d: %s", p.line, strings.TrimPrefix(err.Error(), "error converting YAML to JSON: yaml: "))
	}
	use(value)
	return nil
}
