package manifest

import (
	"io"
	"log"
	"os"
	"regexp"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
)

var (
	// advice is what Kustomize logs about trees that it builds all the same.
	advice = regexp.MustCompile(`well-defined vars that were never replaced|Warning: Forcing the git protocol`)
	// nowhere stays open, since another goroutine may have taken it for stderr.
	nowhere = sync.OnceValues(func() (*os.File, error) { return os.OpenFile(os.DevNull, os.O_WRONLY, 0) })
)

// muffler keeps the warnings of one build from the user. Kustomize takes no
// writer for them, so it changes globals, and needs the kustomizing lock.
type muffler struct {
	log io.Writer
	// stderr is set while os.Stderr is replaced.
	stderr *os.File
}

func (m *muffler) start() {
	m.log = log.Writer()
	log.SetOutput(m)
}

func (m *muffler) Write(line []byte) (int, error) {
	if advice.Match(line) {
		return len(line), nil
	}
	return m.log.Write(line)
}

// expect replaces os.Stderr, which no lock guards, only for a Kustomization with
// a deprecated field. Rewriting the field would not do: vars has no equal.
func (m *muffler) expect(text []byte) {
	var k types.Kustomization
	if m.stderr != nil || k.Unmarshal(text) != nil || len(*k.CheckDeprecatedFields()) == 0 {
		return
	}
	if null, err := nowhere(); err == nil {
		m.stderr, os.Stderr = os.Stderr, null
	}
}

func (m *muffler) stop() {
	log.SetOutput(m.log)
	if m.stderr != nil {
		os.Stderr = m.stderr
	}
}
