package campaign

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

func TestThePrintedReplayGivesTheSameWords(t *testing.T) {
	session := &Session{Settings: Settings{Backend: "kind"}}
	for _, value := range []string{
		`it's $(date) "here"; *`, "two\nlines", "ends\n", "ends twice\n\n", "\n", "crlf\r\n  indented \n::error::x", "tab\t100% \\n \\c!x",
		"###[error]x ##vso[y]", "\x1b[2J\x011", "\xff\u202e\u00a0größe", "space ",
	} {
		var printed strings.Builder
		reports.PrintRun(&printed, reports.Run{Verdict: reports.Fail, Replay: session.Replay("my cases/a.yaml", 7, "--var", "note="+value)})
		_, command, _ := strings.Cut(printed.String(), "replay: ")
		assert.Equal(t, 1, strings.Count(command, "\n"), command)

		for _, shell := range []string{"sh", "bash"} {
			words, err := exec.Command(shell, "-c", `seatrial() { printf '%s|' "$@"; }; `+command).Output()
			require.NoError(t, err, command)
			assert.Equal(t, "run|my cases/a.yaml|--backend|kind|--var|note="+value+"|--seed|7|", string(words), command)
		}
	}
}
