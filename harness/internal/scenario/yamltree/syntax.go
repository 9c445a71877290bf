package yamltree

import (
	"bytes"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"
)

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	noBreakSpace  = regexp.MustCompile(`(?m)^[ -]*([\w./-]+:)?\x{a0}`)
	bareVariable  = regexp.MustCompile(`[\[{,:]\s*[^\s"'\[{,]*(\$\{)`)
)

// syntaxError places err. The library names no column, and often the line where
// the enclosing block began, so the line is the first at which the text, cut
// off there, fails in the same way. A document that parses begins on the line lastGood.
func syntaxError(name string, text []byte, lastGood int, err error) error {
	failsAlike := func(text []byte) bool {
		for _, cut := range decode(bytes.NewReader(text)) {
			if cut != nil {
				return cut.Error() == err.Error()
			}
		}
		return false
	}
	// The earlier documents are not parsed again and again, unless their anchors are needed.
	if rest := blankBefore(lastGood, text); lastGood > 1 && failsAlike(rest) {
		text = rest
	}
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	valid := utf8.Valid(text)
	index := sort.Search(len(ends)-1, func(i int) bool {
		if !valid {
			return !utf8.Valid(text[:ends[i]])
		}
		return failsAlike(text[:ends[i]])
	})
	start := 0
	if index > 0 {
		start = ends[index-1]
	}
	line := string(text[start:ends[index]])
	problem := libraryPrefix.ReplaceAllString(err.Error(), "")
	offset, problem := diagnose(line, problem)
	// YAML takes such a space for a letter, and stumbles only on the next line.
	if found := noBreakSpace.FindIndex(text[:ends[index]]); found != nil {
		index, start = bytes.Count(text[:found[0]], []byte("\n")), bytes.LastIndexByte(text[:found[0]], '\n')+1
		line, offset = string(text[start:found[1]]), found[1]-start-len("\u00a0")
		problem = "this is a no-break space, as in text copied from a web page; type a plain space"
	}
	pos := Pos{File: name, Line: index + 1, Column: utf8.RuneCountInString(line[:offset]) + 1}
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(pos)
	}
	return Errorf(pos, "%s", problem)
}

// blankBefore returns text with the lines before one left empty.
func blankBefore(line int, text []byte) []byte {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return append(bytes.Repeat([]byte("\n"), line-1), text...)
}

// diagnose recognises the usual slips, and returns their offset in the line.
func diagnose(line, problem string) (int, string) {
	indent := len(line) - len(strings.TrimLeft(line, " \t-"))
	if tab := strings.IndexByte(line[:indent], '\t'); tab >= 0 {
		return tab, "a tab indents this line; YAML indents with spaces only"
	}
	if strings.HasPrefix(line, "```") {
		return 0, "this line is a Markdown code fence; remove it"
	}
	if !utf8.ValidString(line) {
		return strings.IndexRune(line, utf8.RuneError), "this is not UTF-8 text; save the file as UTF-8"
	}
	if found := bareVariable.FindStringSubmatchIndex(line); found != nil && strings.Contains(problem, "expected ','") {
		return found[2], `inside {...} or [...], a value with a variable needs quotes, as in "${name}"`
	}
	switch {
	case strings.Contains(problem, "mapping values are not allowed"):
		problem += `; check the indentation, and quote text that holds ": "`
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "expected '-'"):
		problem += "; check the indentation and the quotes"
	case strings.Contains(problem, "unknown escape"):
		problem += "; put text with backslashes in single quotes"
	}
	return len(line) - len(strings.TrimLeft(line, " ")), "invalid YAML: " + problem
}
