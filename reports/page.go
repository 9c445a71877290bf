package reports

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

//go:embed page
var pageFiles embed.FS

// timelineBudget bounds the bytes that packed timelines add to the page.
const timelineBudget = 24 << 20

// writePage renders all but the timelines here, so that the page can also be read
// where scripts are blocked.
func writePage(w io.Writer, report *Report, options WriteOptions) error {
	page, err := template.New("index.html").Funcs(template.FuncMap{
		"text":  func(text string) string { return strings.Join(plain.Lines(text), "\n") },
		"class": func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), " ", "-") },
	}).ParseFS(pageFiles, "page/*.html")
	if err != nil {
		return err
	}
	script, scriptErr := joinFiles("page/*.js")
	style, styleErr := joinFiles("page/*.css")
	if err := errors.Join(scriptErr, styleErr); err != nil {
		return err
	}
	view := newPageView(report, options.Comparison)
	view.Script, view.Style = template.JS(script), template.CSS(style)
	view.Policy = fmt.Sprintf("default-src 'none'; img-src data:; base-uri 'none'; script-src %s; style-src %s", sourceHash(script), sourceHash(style))
	if options.Timeline != nil {
		addTimelines(view.withTimelines(), options.Timeline, timelineBudget)
	}
	return page.Execute(w, view)
}

func joinFiles(pattern string) (string, error) {
	names, err := fs.Glob(pageFiles, pattern)
	var joined []byte
	for _, name := range names {
		data, readErr := pageFiles.ReadFile(name)
		joined, err = append(joined, data...), errors.Join(err, readErr)
	}
	// A browser hashes the text with plain line ends, however it was checked out.
	return strings.ReplaceAll(string(joined), "\r\n", "\n"), err
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// addTimelines spends the budget on the runs that most need attention.
func addTimelines(views []*runView, load func(Run) (*Timeline, error), budget int) {
	views = slices.Clone(views)
	slices.SortStableFunc(views, func(a, b *runView) int { return a.rank() - b.rank() })
	for _, view := range views {
		if budget <= 0 {
			view.NoTimeline = "The timeline was left out to keep this page small. It is in the page of the shard, or of a replay."
			continue
		}
		timeline, err := load(view.Run)
		if err == nil && timeline != nil {
			view.Timeline, err = pack(timeline)
		}
		if err != nil {
			view.NoTimeline = "There is no timeline: " + err.Error()
		}
		budget -= len(view.Timeline)
	}
}

// pack compresses a timeline. The page unpacks only the one that is looked at.
func pack(timeline *Timeline) (string, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zip).Encode(timeline), zip.Close()); err != nil {
		return "", err
	}
	return base64.URLEncoding.EncodeToString(packed.Bytes()), nil
}
