package activity

import (
	"cmp"
	"regexp"
	"strings"
)

// Level is how much a line of a log says that it matters.
type Level int

// The levels.
const (
	NoLevel Level = iota
	Info          // and all below it
	Warning
	Error // and all above it
)

// Alternatives share one ^, since with one each regexp would scan the whole line.
var (
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	levelField = regexp.MustCompile(`[{,\s]["']?(?:LogLevel|(?i:(?:log\.|@)?level|lvl|severity|levelname|@l))["']?(?:=|: ?)["']?(\w+)`)
	levelFirst = regexp.MustCompile(`^(?:([IWEF])\d{4} |(trce|dbug|info|warn|fail|crit): |\[?([eE]rror|[wW]arning)\]?:? )`)
	// levelWord comes early in a line, after the time and perhaps a thread or a logger.
	levelWord = regexp.MustCompile(`(?:^|[\s\[|:])(TRACE|DEBUG|DEBU|DBG|INFO|INF|WARN|WARNING|WRN|ERROR|ERRO|ERR|SEVERE|FATAL|FTL|CRITICAL|DPANIC)(?:$|[\s\]|:\[])|\t(debug|info|warn|error|dpanic|fatal)\t|` +
		`\[(debug|info|warn|warning|error|critical|fatal) *\]`)
	// plainError is how a program with no levels begins an error, after the time.
	plainError = regexp.MustCompile(`^[\d/:.,TZ+ -]*(\S+\.go:\d+: )?(?i:error|failed to) `)
	errorName  = regexp.MustCompile(`^(e|f|err.*|fail|fatal|ftl|crit.*|severe|d?panic|alert|emerg.*|50|60)$`) // as pino counts, 50 is an error
	// errField is all that marks an error in klog's JSON.
	errField = regexp.MustCompile(`^\{"ts":.*"err(or)?":`)
)

const levelWithin = 120

// LevelOf reads the level of a line in any of the usual formats.
func LevelOf(text string) Level {
	found := levelFirst.FindStringSubmatch(text)
	if found == nil && !strings.HasPrefix(text, "{") {
		found = levelWord.FindStringSubmatch(text[:min(len(text), levelWithin)])
	}
	if found == nil {
		found = levelField.FindStringSubmatch(" " + text)
	}
	if found == nil {
		if errField.MatchString(text) && !strings.Contains(text, `"v":`) || plainError.MatchString(text) {
			return Error
		}
		return NoLevel
	}
	name := strings.ToLower(cmp.Or(found[1:]...))
	switch {
	case errorName.MatchString(name):
		return Error
	case name[0] == 'w' || name == "40":
		return Warning
	}
	return Info
}
