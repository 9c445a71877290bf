package history

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
)

func added(kind, name string, fields map[string]any) Record {
	obj := &unstructured.Unstructured{Object: fields}
	obj.SetAPIVersion("v1")
	obj.SetKind(kind)
	obj.SetName(name)
	return Record{Change: &Change{Type: Added, Object: obj}}
}

func secret(name, value string) Record {
	return added("Secret", name, map[string]any{"data": map[string]any{"key": base64.StdEncoding.EncodeToString([]byte(value))}})
}

// save records a history and returns its path.
func save(t *testing.T, records ...Record) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	log, err := Create(path, Header{Run: "test"}, redact.NewSet(""))
	require.NoError(t, err)
	for _, r := range records {
		log.Record(r)
	}
	require.NoError(t, log.Close())
	return path
}

func readAll(t *testing.T, path string) []Record {
	t.Helper()
	var records []Record
	for r, err := range Read(path) {
		require.NoError(t, err)
		records = append(records, r)
	}
	return records
}

func TestSecretValuesNeverReachTheDisk(t *testing.T) {
	const password = `c0rrect"horse`
	const jwt = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzb21lb25lIn0.c2lnbmF0dXJlLWJ5dGVz"
	copied := added("ConfigMap", "copy", map[string]any{"data": map[string]any{"url": "db://admin:" + password + "@db"}})
	path := save(t,
		Record{Line: &Line{Text: "logged before the watch saw it: " + password}},
		secret("login", password),
		Record{Line: &Line{Text: `{"password":"c0rrect\"horse","token":"` + jwt + `"}`}},
		Record{Request: &Request{Message: "invalid: " + base64.StdEncoding.EncodeToString([]byte(password))}},
		Record{Step: &Step{Details: []string{"output: " + password}}},
		copied,
	)

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, leak := range []string{"horse", base64.StdEncoding.EncodeToString([]byte(password)), "eyJ"} {
		assert.NotContains(t, string(content), leak)
	}
	assert.Contains(t, string(content), "db://admin:"+redact.NewSet("").Marker(password)+"@db")
	assert.Contains(t, copied.Change.Object.Object["data"].(map[string]any)["url"], password, "a shared record must stay as it was")
}

func TestSecretsCompareWithinARun(t *testing.T) {
	records := readAll(t, save(t, secret("a", "first value"), secret("b", "first value"), secret("c", "other value")))
	data := func(i int) any { return records[i].Change.Object.Object["data"] }
	assert.Equal(t, data(1), data(2))
	assert.NotEqual(t, data(1), data(3))
}

func TestSecretsCompareAcrossTheRunsOfAProcess(t *testing.T) {
	first, second := readAll(t, save(t, secret("a", "same value"))), readAll(t, save(t, secret("a", "same value")))
	assert.NotEmpty(t, first[0].Header.DigestKey)
	assert.Equal(t, first[0].Header.DigestKey, second[0].Header.DigestKey)
	assert.Equal(t, first[1].Change, second[1].Change)
}

func TestANameInASecretStaysReadable(t *testing.T) {
	for _, named := range []Record{added("Service", "database", nil), added("CustomResourceDefinition", "clusters.database.example.com", nil)} {
		records := readAll(t, save(t, named, secret("binding", "database"), Record{Line: &Line{Text: "database is up"}}))
		assert.Equal(t, "database is up", records[3].Line.Text)
	}
}

func TestWhatIsLearntLateHoldsForTheWholeHistory(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	log, err := Create(path, Header{}, redact.NewSet(""))
	require.NoError(t, err)
	settings := added("ConfigMap", "settings", map[string]any{"data": map[string]any{"a": "Gener4ted-early", "b": "shop-database"}})
	for _, r := range []Record{secret("binding", "shop-database"), settings, {Line: &Line{Text: "chose Gener4ted-early"}}} {
		log.Record(r)
	}
	log.Flush()
	for _, r := range []Record{secret("login", "Gener4ted-early"), added("Service", "shop-database", nil), settings} {
		log.Record(r)
	}
	require.NoError(t, log.Close())

	records, marker := readAll(t, path), redact.NewSet("").Marker("Gener4ted-early")
	assert.Equal(t, map[string]any{"a": marker, "b": "shop-database"}, records[2].Change.Object.Object["data"])
	assert.Equal(t, "chose "+marker, records[3].Line.Text)
	assert.Equal(t, records[2].Change, records[6].Change, "an object that did not change must not seem to")
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestAFieldCanBeFollowedIntoASecret(t *testing.T) {
	records := readAll(t, save(t, added("Database", "db", map[string]any{"spec": map[string]any{"password": "hunter2"}}), secret("db", "hunter2")))
	digest := records[2].Change.Object.Object["data"].(map[string]any)["key"].(string)
	assert.Equal(t, map[string]any{"password": Redacted + ":" + digest + "]"}, records[1].Change.Object.Object["spec"])
}

func TestAMissingSecretKeepsItsName(t *testing.T) {
	const complaint = `Secret "db-login" not found`
	records := readAll(t, save(t, added("Database", "db", map[string]any{"spec": map[string]any{"authSecret": "db-login"}}), Record{Line: &Line{Text: complaint}}))
	assert.Equal(t, complaint, records[2].Line.Text)
}

func TestAFloodedLogIsCutButKeepsItsPanic(t *testing.T) {
	budget, kept := newLineBudget(), 0
	noise := &Line{Operator: "loud", Text: strings.Repeat("x", 1000)}
	for range 100_000 {
		kept += len(budget.admit(0, noise))
	}
	assert.Less(t, kept*len(noise.Text), logBurst)
	assert.Len(t, budget.admit(0, &Line{Operator: "other", Text: "hello"}), 1)

	lines := budget.admit(0, &Line{Operator: "loud", Text: "panic: nil map"})
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0].Text, "lines left out")
	assert.Len(t, budget.admit(time.Second, noise), 1, "the budget grows with time")
}

func TestAFullDiskIsReported(t *testing.T) {
	log, err := Create(filepath.Join(t.TempDir(), FileName), Header{}, redact.NewSet(""))
	require.NoError(t, err)
	require.NoError(t, log.file.Close())
	assert.ErrorContains(t, log.Close(), "writing the history")
	assert.Error(t, <-log.Failed())
}

func TestReadNamesThePlaceAndTheCause(t *testing.T) {
	const header = `{"at":0,"header":{"version":1}}` + "\n"
	for text, want := range map[string]string{
		"":                                 "h: the history is empty",
		`{"at":0,"mark":{}}`:               "h:1: not a history",
		`{"at":0,"header":{"version":99}}`: "h:1: the history has version 99",
		header + `{"at":1,"chan`:           "h:2: not a record",
		header + `{"at":1,"change":{}}`:    "h:2: the change has no object",
	} {
		var last error
		for _, last = range decode("h", strings.NewReader(text)) {
		}
		assert.ErrorContains(t, last, want)
	}
}

func TestReadIgnoresHowAnEditorSavedIt(t *testing.T) {
	path := save(t, Record{Line: &Line{Text: "größe"}})
	clean := readAll(t, path)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(string(content), "\n", "\r\n\r\n")), 0o600))
	assert.Equal(t, clean, readAll(t, path))
}

func FuzzRead(f *testing.F) {
	f.Add(`{"at":0,"header":{"version":1}}` + "\n" + `{"at":1,"change":{"type":"added","object":{"apiVersion":"v1","kind":"Pod"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for r, err := range decode("h", strings.NewReader(text)) {
			if err != nil {
				assert.True(t, strings.HasPrefix(err.Error(), "h:"), "an error names its place")
			} else if r.Change != nil {
				assert.NotNil(t, r.Change.Object)
			}
		}
	})
}

func TestAMarkFollowsTheStateThatItWasGivenFor(t *testing.T) {
	log, err := Create(filepath.Join(t.TempDir(), FileName), Header{Run: "test"}, redact.NewSet(""))
	require.NoError(t, err)
	var present atomic.Bool
	marks, misplaced := 0, 0
	log.Subscribe(func(r Record) {
		if r.Change != nil {
			present.Store(r.Change.Type == Added)
		} else if marks++; present.Load() {
			misplaced++
		}
	})
	var churn sync.WaitGroup
	churn.Go(func() {
		for range 2000 {
			for _, change := range []ChangeType{Added, Deleted} {
				child := added("ConfigMap", "child", nil)
				child.Change.Type = change
				log.Record(child)
				runtime.Gosched()
			}
		}
	})
	const wanted = 500
	for made := 0; made < wanted; runtime.Gosched() {
		if log.MarkIf(Mark{Kind: TornDown}, func() bool { defer runtime.Gosched(); return !present.Load() }) {
			made++
		}
	}
	churn.Wait()
	require.NoError(t, log.Close())
	assert.Equal(t, wanted, marks)
	assert.Zero(t, misplaced)
}
