package kind

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// nodeLogs prints what a node's own programs have logged since $1, in seconds since 1970.
const nodeLogs = `
journalctl --quiet --no-pager --output=short-iso --since="@$1" --unit=kubelet --unit=containerd | tail -c 1000000
since=$(date --utc --date="@$1" +%FT%T)
for file in $(find /var/log/pods -path '*/kube-system_*.log' -newermt "@$1"); do
	echo "==> $file"
	awk -v since="$since" '$1 >= since' "$file" | tail -c 200000
done | tail -c 1500000`

// saveLogs writes a file for each node that answers. The logs only help to
// explain, so a run does not fail for want of them.
func (l *lease) saveLogs(ctx context.Context) {
	if l.logDir == "" || os.MkdirAll(l.logDir, 0o755) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = each(l.nodes(), func(n *node) error {
		if n.parked {
			return nil
		}
		output, err := n.run(ctx, "bash", "-c", nodeLogs, "bash", strconv.FormatInt(l.began.Unix(), 10))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(l.logDir, strings.TrimPrefix(n.name, l.name+"-")+".log"), output, 0o644)
	})
}
