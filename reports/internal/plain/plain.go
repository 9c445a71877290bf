// Package plain keeps text that came from a scenario, a cluster or an operator
// from acting on whatever displays it.
package plain

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Line spells out every character that would move the cursor, change the
// terminal's state or reorder text, as Go would quote it.
func Line(text string) string {
	var line strings.Builder
	for _, r := range text {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Lines splits text at its line ends and applies Line to each part.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Line(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// bracketed begins a command of GitHub Actions, Azure Pipelines or TeamCity, anywhere in a line.
var bracketed = regexp.MustCompile(`(##[a-z]*)\[`)

// Log keeps a line from being read as a command by a CI runner. GitHub Actions
// also obeys "::" after any indentation.
func Log(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return bracketed.ReplaceAllString(line, `$1\[`)
}

// Code returns text as one Markdown code span.
func Code(text string) string {
	text = Line(text)
	fence := fenceFor(text, 1)
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Block returns text as a fenced Markdown code block.
func Block(text string) string {
	fence := fenceFor(text, 3)
	return fence + "text\n" + strings.Join(Lines(text), "\n") + "\n" + fence + "\n"
}

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, least int) string {
	run := 0
	for _, r := range text {
		if r != '`' {
			run = 0
			continue
		}
		run++
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// Cut shortens text to about limit bytes, and marks the cut.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
