package reports

import (
	"io"
	"slices"
	"strings"
)

// PrintStuck prints the findings of seatrial explain: for each its cause, the fact that
// shows it, and the chain. Further resources with the same cause get a line each.
func PrintStuck(w io.Writer, findings []Finding) {
	var t text
	type cause struct{ name, namespace string }
	var order []cause
	alike := map[cause][]Finding{}
	for _, f := range findings {
		key := cause{f.Cause, f.Namespace}
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], f)
	}
	for _, key := range order {
		f, others := alike[key][0], alike[key][1:]
		word := "warning"
		if f.fails() {
			word = "STUCK"
		}
		t.line(0, "%s %s  %s", word, strings.TrimPrefix(f.Namespace+"/"+f.Object, "/"), strings.TrimPrefix(f.Headline, f.Object+" is stuck: "))
		shown := f.Facts[:min(1, len(f.Facts))]
		for i, line := range slices.Concat(shown, f.Explanation) {
			if i < len(shown) || !slices.Contains(shown, line) && !strings.HasSuffix(f.Headline, line) {
				t.line(1, "%s", line)
			}
		}
		for _, other := range others {
			t.line(1, "same cause: %s", other.Message)
		}
	}
	t.printTo(w)
}
