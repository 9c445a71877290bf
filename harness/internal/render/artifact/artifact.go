// Package artifact writes what a person reads of a run: the operators' logs,
// and the cluster's objects and Events. All of it comes from the saved history,
// so it holds no Secret value.
package artifact

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Write adds logs/OPERATOR.log to a run's folder and, if the run failed,
// events.txt and objects.yaml, which has the run's objects as the steps left them.
func Write(dir string, failed bool) error {
	files := map[string]*bytes.Buffer{}
	file := func(name string) *bytes.Buffer {
		if files[name] == nil {
			files[name] = &bytes.Buffer{}
		}
		return files[name]
	}
	objects, tornDown := map[history.Ref]*unstructured.Unstructured{}, false
	for r, err := range history.Read(filepath.Join(dir, history.FileName)) {
		switch {
		case err != nil:
			return err
		case r.Line != nil:
			name := filepath.Join("logs", url.PathEscape(r.Line.Operator)+".log")
			fmt.Fprintf(file(name), "%8.3f %s %s\n", r.At.Seconds(), r.Line.Instance, r.Line.Text)
		case r.Mark != nil && r.Mark.Kind == history.Teardown:
			tornDown = true
		case !failed, r.Change == nil, r.Change.Type == history.Existed:
		case r.Change.Resource == "events":
			if r.Change.Type != history.Deleted {
				fmt.Fprintf(file("events.txt"), "%8.3f %s\n", r.At.Seconds(), describeEvent(r.Change.Object))
			}
		case tornDown:
		case r.Change.Type == history.Deleted:
			delete(objects, history.RefOf(r.Change.Object))
		default:
			objects[history.RefOf(r.Change.Object)] = r.Change.Object
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(objects), byPlace) {
		text, err := yaml.Marshal(objects[ref].Object)
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		fmt.Fprintf(file("objects.yaml"), "---\n%s", text)
	}
	return save(dir, files)
}

func byPlace(a, b history.Ref) int {
	return strings.Compare(a.Namespace+" "+a.String(), b.Namespace+" "+b.String())
}

func describeEvent(event *unstructured.Unstructured) string {
	field := func(path ...string) string {
		text, _, _ := unstructured.NestedString(event.Object, path...)
		return text
	}
	return fmt.Sprintf("%-7s %s/%s %s: %s",
		field("type"), field("involvedObject", "kind"), field("involvedObject", "name"), field("reason"), field("message"))
}

func save(dir string, files map[string]*bytes.Buffer) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
