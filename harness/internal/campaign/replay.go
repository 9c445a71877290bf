package campaign

import (
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
)

func (s *Session) replay(job Job, credentials *redact.Set) string {
	public, sources := credential.Split(job.Case, credentials)
	var flags []string
	if job.Case.File.Shared {
		flags = append(flags, "--name", job.Case.File.Name)
	}
	for _, v := range public.Flags() {
		flags = append(flags, "--var", v)
	}
	return s.Replay(job.Case.File.Path, job.Seed, flags...) + sourceFlags(sources)
}

// sourceFlags set variables by naming where their values come from.
func sourceFlags(sources []credential.Source) (flags string) {
	for _, source := range sources {
		if source.Env != "" {
			flags += " --var " + shellWord(source.Variable+"=") + `"${` + source.Env + `:?}"`
		} else {
			flags += " --var-from " + shellWord(source.Variable+"="+source.Pos.String())
		}
	}
	return flags
}

// Replay is the shell command that runs a file as this session would.
func (s *Session) Replay(file string, seed int64, flags ...string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words := []string{"seatrial", "run", file}
	if s.Backend != "sim" {
		words = append(words, "--backend", s.Backend)
	}
	for _, option := range [][2]string{
		{"--context", s.Cluster.Context}, {"--kubernetes", s.Cluster.Kubernetes},
		{"--control-plane", s.Cluster.ControlPlane}, {"--node-image", s.Cluster.NodeImage},
	} {
		if option[1] != "" {
			words = append(words, option[:]...)
		}
	}
	return shellLine(append(append(words, flags...), "--seed", strconv.FormatInt(seed, 10)))
}
