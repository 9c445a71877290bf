package kind

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
)

// snapshot is a cluster as it was before its first run.
type snapshot struct {
	// objects are by their keys in etcd.
	objects map[string][]byte
	nodes   map[string]*corev1.Node
}

var (
	// live keys tell what is so right now. An old value would be a lie.
	live = regexp.MustCompile(`^/registry/(pods|endpointslices|services/endpoints|leases|masterleases|peerserverleases|minions|csinodes)/`)
	// ofMachines are live keys that no run makes, but that may come late or come back.
	ofMachines = regexp.MustCompile(`^/registry/(masterleases/|peerserverleases/|leases/kube-node-lease/|leases/kube-system/apiserver-|certificatesigningrequests/csr-)`)
	// generated is the random end of a name that a controller made.
	generated = regexp.MustCompile(`-[a-z0-9]{5}$`)
)

func isEvent(key string) bool { return strings.HasPrefix(key, "/registry/events/") }

// undo returns the writes that take the store from now back to the snapshot.
// Namespaces go first, so that controllers cannot fill them again.
func (s snapshot) undo(now map[string][]byte) []clientv3.Op {
	// The cluster's own pods may have been replaced under new names.
	own := map[string]bool{}
	for key := range s.objects {
		if live.MatchString(key) {
			own[generated.ReplaceAllString(key, "")] = true
		}
	}
	var first, rest []clientv3.Op
	for _, key := range slices.Sorted(maps.Keys(now)) {
		_, old := s.objects[key]
		deletion := clientv3.OpDelete(key)
		switch {
		case old || own[generated.ReplaceAllString(key, "")] || ofMachines.MatchString(key):
		case strings.HasPrefix(key, "/registry/namespaces/"):
			first = append(first, deletion)
		default:
			rest = append(rest, deletion)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if !live.MatchString(key) && !bytes.Equal(s.objects[key], now[key]) {
			rest = append(rest, clientv3.OpPut(key, string(s.objects[key])))
		}
	}
	return append(first, rest...)
}
