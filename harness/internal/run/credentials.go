package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Credentials returns those that a scenario spells out, and those in the
// environment that its commands and operators inherit. A run learns of more.
func Credentials(id string, s *scenario.Scenario) *redact.Set {
	namespace, _ := s.Vars["namespace"].(string)
	set := redact.NewSet(namespace)
	for word := range strings.FieldsFuncSeq(id+","+namespace, func(r rune) bool { return strings.ContainsRune("[=,]", r) }) {
		set.Publish(word)
	}
	environment := scenario.Object{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		environment[name] = value
	}
	set.Learn(environment)
	// As JSON, every env, inline object and Helm value is a plain map, in any verb.
	set.Learn(asObject(s.Vars))
	for _, part := range s.Steps {
		set.Learn(asObject(part))
	}
	set.Learn(asObject(s.Images))
	return set
}

func asObject[T scenario.Vars | scenario.Step | map[string]scenario.Image](part T) (object scenario.Object) {
	text, _ := json.Marshal(part) // it was read from YAML as JSON data
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&object)
	return object
}

// clusterLogs is the folder, in a run's, for the logs of the cluster's own programs.
const clusterLogs = "cluster"

// saveClusterLogs moves the cluster's logs from the private folder to the run's,
// now that every credential is known.
func (r *run) saveClusterLogs(context.Context) error {
	from := filepath.Join(r.private, clusterLogs)
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(r.dir, clusterLogs, name)
		if entry.IsDir() {
			return os.MkdirAll(to, 0o755)
		}
		text, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		var clean []byte
		for line := range strings.Lines(string(text)) {
			clean = append(clean, r.credentials.Text(line)...)
		}
		return os.WriteFile(to, clean, 0o644)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the backend has none
	}
	return err
}

// redacted readies an error for the report: it holds no credential, and names
// the cluster's logs where they are now.
func (r *run) redacted(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if r.private != "" {
		text = strings.ReplaceAll(text, filepath.Join(r.private, clusterLogs), filepath.Join(r.dir, clusterLogs))
	}
	return &reworded{r.credentials.Known(text), err}
}

// reworded is an error under other words.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.cause }
