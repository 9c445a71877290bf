package install

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinesAreCutAndBounded(t *testing.T) {
	var lines []string
	w := &lineWriter{emit: func(line string) { lines = append(lines, line) }}
	long := strings.Repeat("x", maxLine)
	for _, piece := range []string{"one\r\ntw", "o\n\n", long, long, "\nend"} {
		_, err := io.WriteString(w, piece)
		require.NoError(t, err)
	}
	w.flush()
	assert.Equal(t, []string{"one", "two", "", long + " [cut]", "end"}, lines)
}

func TestStreamsThatOverlapGiveEachLineOnce(t *testing.T) {
	var recorded transcript
	var lines []string
	for _, stream := range [][]string{
		{"1Z a", "2Z b"},
		{"1Z a", "2Z b", "2Z c", "3Z d"}, // after a break
		{"7Z x"},                         // the next life, before the last one was drained
		{"2Z c", "3Z d", "4Z e"},         // the last one, rotated
		{"unable to retrieve container logs"},
		{"7Z x", "8Z y"},
	} {
		take := recorded.resume(func(text string) { lines = append(lines, text) })
		for _, line := range stream {
			take("2026-01-01T00:00:0" + line)
		}
	}
	assert.Equal(t, []string{"a", "b", "c", "d", "x", "e", "y"}, lines)
}
