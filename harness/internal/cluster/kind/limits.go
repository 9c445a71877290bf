package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/nodeimage"
)

// inotifyPerNode is about what a node's systemd, containerd and kubelet take,
// with room for the user's own programs.
const inotifyPerNode = 40

// Describe says what the backend would run on, or why it could not. It builds and
// pulls nothing. ownImage is for a run that needs the node image that Seatrial builds.
func Describe(ctx context.Context, ownImage bool) (string, error) {
	name, err := Engine(ctx)
	if err == nil && ownImage {
		err = nodeimage.Possible(ctx, engine.Engine(name))
	}
	if _, noGo := exec.LookPath("go"); err == nil && noGo != nil && !agent.Program.IsAtHand(ctx) {
		err = errors.New("the node agent must be built, which needs Go; a release archive brings it")
	}
	const someNodes = 4
	if scarce := checkLimits(someNodes); scarce != nil {
		return fmt.Sprintf("%s answers; %v", name, scarce), err
	}
	return name + " answers", err
}

// checkLimits returns an error if this machine's kernel is set up for fewer nodes.
func checkLimits(nodes int) error {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances") // only Linux has it
	return checkInotify(string(text), nodes)
}

func checkInotify(setting string, nodes int) error {
	limit, err := strconv.Atoi(strings.TrimSpace(setting))
	if err != nil || limit >= nodes*inotifyPerNode {
		return nil
	}
	return fmt.Errorf("%d inotify instances may be too few for %d nodes; raise them with: sudo sysctl fs.inotify.max_user_instances=%d",
		limit, nodes, max(512, nodes*inotifyPerNode))
}
