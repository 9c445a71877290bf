package sim

import (
	"runtime"

	"github.com/prometheus/procfs"
)

const (
	// perRun is the memory that a cluster and its operator are taken to need until one has been measured.
	perRun = 1 << 30
	// perProcessor is the memory that clusters may take between them. More of them than that would mostly queue.
	perProcessor = 9 << 28
)

// parallel allows two runs for each processor, as far as memory goes: a run
// spends about half of its time waiting.
func parallel() int {
	return max(1, min(2*runtime.GOMAXPROCS(0), int(memory()/perRun)))
}

// capacity allows twice as many again, as far as memory goes, for clusters of that footprint.
func capacity(footprint uint64) int {
	if footprint == 0 {
		footprint = perRun
	}
	budget := min(memory()*3/4, perProcessor*uint64(runtime.GOMAXPROCS(0)))
	return max(min(2, parallel()), min(3*parallel(), int(budget/footprint)))
}

// footprintOf is the memory that a process and those under it have to themselves, or 0 where there is no /proc.
func footprintOf(pid int) uint64 {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.Proc{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil { // it may have ended
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	root, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	var total uint64
	for queue := []procfs.Proc{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		status, _ := queue[0].NewStatus()
		total += status.RssAnon
	}
	return total
}
