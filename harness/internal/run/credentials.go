package run

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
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

// saveLogs moves the cluster's logs from the private folder to the run's, and goes
// over those of its suites again, now that every credential is known.
func (r *run) saveLogs(context.Context) error {
	var errs []error
	for from, pattern := range map[string]string{r.private: clusterLogs + "/*", r.dir: "suite-*.log"} {
		names, _ := fs.Glob(os.DirFS(from), pattern) // the patterns are constants
		for _, name := range names {
			errs = append(errs, r.copyRedacted(filepath.Join(from, name), filepath.Join(r.dir, name)))
		}
	}
	return errors.Join(errs...)
}

func (r *run) copyRedacted(from, to string) error {
	log, err := os.Open(from)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	// from and to may be one file, whose old content stays readable through log.
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	saved, err := os.Create(to)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(saved)
	for in, line := bufio.NewReader(log), ""; err == nil; {
		line, err = in.ReadString('\n')
		_, _ = out.WriteString(r.credentials.Text(line)) // Flush reports it
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, out.Flush(), saved.Close())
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
