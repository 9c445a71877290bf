package host

import (
	"os"

	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// Start runs a local operator beside the control plane. Its output goes to the
// file that the harness has sent.
func (h *Host) Start(command Command, id *int) error {
	output, err := ReceiveFile(h.files)
	if err != nil {
		return err
	}
	defer output.Close()
	start := child.Start
	if !h.network.IsIsolated() {
		start = func(command child.Command) (child.Process, error) { return h.startOnHost(command, steer.Rules{}) }
	}
	process, err := start(child.Command{Argv: command.Argv, Dir: command.Dir, Env: command.Env, Output: output})
	if err == nil {
		*id = h.processes.add(process)
	}
	return err
}

// Signal signals a process and its children.
func (h *Host) Signal(signal Signal, _ *None) error {
	process, err := h.processes.get(signal.Process)
	if err != nil {
		return err
	}
	return process.Signal(signal.Signal)
}

// Wait returns a process's exit code.
func (h *Host) Wait(id int, code *int) error {
	process, err := h.processes.get(id)
	if err == nil {
		*code, err = process.Wait()
	}
	return err
}

func (h *Host) stopProcesses() {
	for _, process := range h.processes.all() {
		_ = process.Signal(os.Kill) // its guard tries again when we exit
		_, _ = process.Wait()
	}
}
