package campaign

import (
	"strconv"
	"strings"
)

func (s *Session) replay(job Job) string {
	var flags []string
	if job.Case.File.Shared {
		flags = append(flags, "--name", job.Case.File.Name)
	}
	for _, v := range job.Case.Flags() {
		flags = append(flags, "--var", v)
	}
	return s.Replay(job.Case.File.Path, job.Seed, flags...)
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
