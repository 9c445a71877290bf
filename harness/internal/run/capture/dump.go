package capture

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// dump is a file or folder of saved objects and logs.
type dump struct {
	snapshot *snapshot.Snapshot
	mu       sync.Mutex
	// custom is true once a custom resource has been read.
	custom bool
	// logs are files, by the pods that they may belong to.
	logs map[podName][]string
}

type podName struct{ namespace, name string }

// Dump reads what kubectl get, kubectl cluster-info dump or must-gather has saved.
// The path "-" is stdin. In a folder, a file that does not parse becomes a gap.
func Dump(ctx context.Context, path string, stdin io.Reader) (*snapshot.Snapshot, error) {
	d := &dump{snapshot: snapshot.New(), logs: map[podName][]string{}}
	info, err := os.Stat(path)
	switch {
	case path == "-":
		err = d.read(ctx, stdin, "stdin")
	case err != nil:
		err = yamltree.PathError(path, err)
	case info.IsDir():
		err = d.readFolder(ctx, path)
	default:
		err = d.readFile(ctx, path)
	}
	if err == nil && d.snapshot.Len() == 0 {
		err = fmt.Errorf("%s holds no Kubernetes object", path)
	}
	if err != nil {
		return nil, err
	}
	if !d.custom {
		d.snapshot.Miss(snapshot.Gap{What: "custom resources", Why: "not in the dump", Hides: true})
	}
	for _, kind := range []schema.GroupKind{{Kind: "Pod"}, {Kind: "Event"}} {
		if !d.snapshot.Has(kind) {
			d.snapshot.Miss(snapshot.Gap{What: strings.ToLower(kind.Kind) + "s", Why: "not in the dump"})
		}
	}
	d.readLogs()
	return d.snapshot, ctx.Err()
}

// logPaths are where the tools put a pod's log: must-gather, and cluster-info dump.
var logPaths = []*regexp.Regexp{
	regexp.MustCompile(`([^/]+)/pods/([^/]+)/.*/(?:current|previous)\.log$`),
	regexp.MustCompile(`([^/]+)/([^/]+)/logs\.txt$`),
}

func (d *dump) readFolder(ctx context.Context, dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, rel)
		if err == nil && entry.IsDir() {
			return ctx.Err()
		}
		for _, layout := range logPaths {
			if match := layout.FindStringSubmatch(filepath.ToSlash(path)); match != nil {
				pod := podName{match[1], match[2]}
				d.logs[pod] = append(d.logs[pod], path)
			}
		}
		if info, _ := os.Stat(path); err == nil && yamltree.HasExtension(path) && info != nil && info.Mode().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			err = d.readFile(ctx, path)
		}
		if err != nil {
			d.snapshot.Miss(snapshot.Gap{What: rel, Why: strings.TrimPrefix(err.Error(), path+": "), Hides: true})
		}
		return ctx.Err()
	})
}

func (d *dump) readFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return yamltree.PathError(path, err)
	}
	defer file.Close()
	return d.read(ctx, file, path)
}

func (d *dump) read(ctx context.Context, from io.Reader, name string) error {
	text := bufio.NewReader(&withoutLogs{from: bufio.NewReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop))), snapshot: d.snapshot})
	head, _ := text.Peek(64) // a shorter file gives what it has
	decode := decodeYAML
	if looksLikeJSON.Match(head) {
		decode = decodeJSON
	}
	if err := decode(ctx, text, d.add); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var looksLikeJSON = regexp.MustCompile(`^\s*\[?\s*\{\s*"`)

// add passes over what is no object. A dump is taken to have all of a kind's
// objects in each namespace in which it has one.
func (d *dump) add(object graph.Fields) {
	if object.String("kind") == "" || object.String("apiVersion") == "" || object.String("metadata", "name") == "" {
		return
	}
	kind := schema.FromAPIVersionAndKind(object.String("apiVersion"), object.String("kind")).GroupKind()
	d.snapshot.Listed(kind, object.String("metadata", "namespace"))
	d.snapshot.Add(object)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.custom = d.custom || snapshot.IsCustom(kind.Group)
}

// readLogs reads those of the operators alone.
func (d *dump) readLogs() {
	for _, c := range d.snapshot.OperatorContainers() {
		pod := podName{c.Namespace, c.Pod}
		for _, path := range slices.Backward(d.logs[pod]) { // previous.log before current.log
			file, err := os.Open(path)
			if err == nil {
				var lines []snapshot.Line
				lines, err = readLog(file)
				d.snapshot.Log(c.Namespace, c.Pod, lines)
				_ = file.Close()
			}
			if err != nil {
				d.snapshot.Miss(snapshot.Gap{What: path, Why: err.Error()})
			}
		}
		if delete(d.logs, pod); !d.snapshot.HasLog(c.Namespace, c.Pod) {
			d.snapshot.Miss(snapshot.Gap{What: "the log of Pod/" + c.Pod, Why: "not in the dump"})
		}
	}
}

// withoutLogs takes the logs out of what cluster-info dump prints between its lists.
type withoutLogs struct {
	from     *bufio.Reader
	snapshot *snapshot.Snapshot
	pending  []byte
}

var logStart = regexp.MustCompile(`^==== START logs for container \S+ of pod ([^/]+)/(\S+) ====`)

func (w *withoutLogs) Read(p []byte) (int, error) {
	for len(w.pending) == 0 {
		line, err := w.from.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		if w.pending = line; line[0] != '=' {
			continue
		}
		if match := logStart.FindStringSubmatch(string(line)); match != nil {
			w.pending = nil
			w.divert(match[1], match[2])
		}
	}
	n := copy(p, w.pending)
	w.pending = w.pending[n:]
	return n, nil
}

func (w *withoutLogs) divert(namespace, pod string) {
	var log tail
	for {
		text, err := w.from.ReadString('\n')
		if err != nil || strings.Contains(text, "==== END logs for container ") {
			break
		}
		log.add(text)
	}
	// Which pods are operators is not known yet, and all logs may not fit in memory.
	if snapshot.NamedLikeOperator(pod) {
		w.snapshot.Log(namespace, pod, log.lines())
	}
}
