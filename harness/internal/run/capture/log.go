package capture

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
)

// keptLines is how much of the end of a container's log is read.
const keptLines = 3000

func readLog(from io.Reader) ([]snapshot.Line, error) {
	var log tail
	for reader := bufio.NewReader(from); ; {
		text, err := reader.ReadString('\n')
		if log.add(text); errors.Is(err, io.EOF) {
			return log.lines(), nil
		} else if err != nil {
			return log.lines(), err
		}
	}
}

// tail keeps the end of a log.
type tail []string

func (t *tail) add(text string) {
	const longestLine = 16 << 10
	if text = strings.TrimRight(text, "\r\n"); text != "" {
		*t = append((*t)[max(0, len(*t)+1-keptLines):], strings.Clone(text[:min(len(text), longestLine)]))
	}
}

func (t tail) lines() []snapshot.Line {
	lines := make([]snapshot.Line, len(t))
	for i, text := range t {
		lines[i] = dateLine(text)
	}
	return lines
}

var (
	calendarTime = regexp.MustCompile(`(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:?\d\d)?`)
	unixTime     = regexp.MustCompile(`(?:^|"ts": ?)(\d{10}(?:\.\d+)?|1\.\d+e\+09)\b`)
)

// dateLine takes the time that the kubelet has put in front, or else the line's own. One without a zone is in UTC.
func dateLine(text string) snapshot.Line {
	stamp, rest, _ := strings.Cut(text, " ")
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		return snapshot.Line{At: at, Text: rest}
	}
	line, head := snapshot.Line{Text: text}, text[:min(len(text), 120)]
	if match := unixTime.FindStringSubmatch(head); match != nil {
		seconds, _ := strconv.ParseFloat(match[1], 64) // the pattern is that of a number
		line.At = time.UnixMilli(int64(seconds * 1000))
	} else if m := calendarTime.FindStringSubmatch(head); m != nil {
		line.At, _ = time.Parse("20060102 15:04:05Z0700", m[1]+m[2]+m[3]+" "+m[4]+"."+m[5]+"0"+strings.ReplaceAll(cmp.Or(m[6], "Z"), ":", ""))
	}
	return line
}
