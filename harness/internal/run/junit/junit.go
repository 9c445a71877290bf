// Package junit finds and reads the reports that a user's test suite writes.
package junit

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Reports are the XML files in some places, as they were before a suite ran.
type Reports struct {
	places []string
	before map[string]time.Time
}

// Watch looks in a command's folder, and at the paths among its arguments. No tool
// says where its report is, and each has other flags for that.
func Watch(dir string, argv []string) Reports {
	r := Reports{places: []string{dir}}
	for i, word := range argv[1:] {
		if place := word[strings.LastIndexByte(word, '=')+1:]; namesReport.MatchString(argv[i] + " " + word) {
			if !filepath.IsAbs(place) {
				place = filepath.Join(dir, place)
			}
			r.places = append(r.places, place)
		}
	}
	r.before = r.files()
	return r
}

var (
	namesReport = regexp.MustCompile(`(?i)report|junit|artifact|output|\.xml$`)
	passedOver  = regexp.MustCompile(`^(\.git|vendor|node_modules|\.?venv)$`)
)

func (r Reports) files() map[string]time.Time {
	const deepest = 5
	found := map[string]time.Time{}
	for _, place := range r.places {
		place, _ = filepath.EvalSymlinks(place) // an argument need be no path
		_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && path != place && (passedOver.MatchString(entry.Name()) || strings.Count(path[len(place):], string(filepath.Separator)) > deepest):
				return fs.SkipDir
			case entry.Type().IsRegular() && filepath.Ext(path) == ".xml":
				if info, err := entry.Info(); err == nil {
					found[path] = info.ModTime()
				}
			}
			return nil
		})
	}
	return found
}

// element is testsuites or testsuite, which may nest.
type element struct {
	XMLName xml.Name
	Name    string     `xml:"name,attr"`
	Package string     `xml:"package,attr"`
	Time    string     `xml:"time,attr"`
	Suites  []element  `xml:"testsuite"`
	Cases   []testCase `xml:"testcase"`
}

type testCase struct {
	Name     string    `xml:"name,attr"`
	Time     string    `xml:"time,attr"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
	Skipped  *problem  `xml:"skipped"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Tests reads the reports that have been written since. Other XML is passed over.
func (r Reports) Tests() (tests []history.Test) {
	now := r.files()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if now[path].Equal(r.before[path]) {
			continue
		}
		var root element
		if text, err := os.ReadFile(path); err == nil && xml.Unmarshal(text, &root) == nil && strings.HasPrefix(root.XMLName.Local, "testsuite") {
			tests = append(tests, root.tests(0)...)
		}
	}
	return tests
}

func (e element) tests(depth int) (tests []history.Test) {
	// Seatrial's own report may lie in the same folder.
	if e.Package == "seatrial" {
		return nil
	}
	for _, c := range e.Cases {
		tests = append(tests, c.test())
	}
	// KUTTL has a suite within a suite for each test, whose cases are its steps.
	if depth > 1 && len(tests) > 0 && !slices.ContainsFunc(e.Cases, func(c testCase) bool { return !kuttlStep.MatchString(c.Name) }) {
		whole := testCase{Name: e.Name, Time: e.Time}.test()
		for _, step := range tests {
			whole.Failed, whole.Details = whole.Failed || step.Failed, append(whole.Details, step.Details...)
		}
		tests = []history.Test{whole}
	}
	for _, inner := range e.Suites {
		tests = append(tests, inner.tests(depth+1)...)
	}
	return tests
}

var kuttlStep = regexp.MustCompile(`^(setup|step \d+.*)$`)

func (c testCase) test() history.Test {
	const shownLines = 20
	seconds, _ := strconv.ParseFloat(c.Time, 64) // it is optional
	test := history.Test{Name: c.Name, Skipped: c.Skipped != nil, Took: time.Duration(seconds * float64(time.Second))}
	for _, p := range slices.Concat(c.Failures, c.Errors) {
		test.Failed = true
		for line := range strings.Lines(p.Message + "\n" + p.Text) {
			if line = strings.TrimSpace(line); strings.Trim(line, "-=") != "" && len(test.Details) < shownLines && !slices.Contains(test.Details, line) {
				test.Details = append(test.Details, fmt.Sprintf("%.1000s", line))
			}
		}
	}
	return test
}

// Place gives the namespaces that a line of output names to the test that it names.
// Of the names scale and scale-down, the longer counts.
func Place(tests []history.Test, namespaces []string, line string) {
	for _, namespace := range namespaces {
		if !graph.Names(line, namespace) {
			continue
		}
		var named *history.Test
		rest := strings.Replace(line, namespace, "", 1)
		for i, test := range tests {
			if test.Name != "" && graph.Names(rest, test.Name) && (named == nil || len(test.Name) > len(named.Name)) {
				named = &tests[i]
			}
		}
		if named != nil && !slices.Contains(named.Namespaces, namespace) {
			named.Namespaces = append(named.Namespaces, namespace)
		}
	}
}
