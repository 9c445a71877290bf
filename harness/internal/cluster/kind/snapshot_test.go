package kind

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func store(lines ...string) map[string][]byte {
	objects := map[string][]byte{}
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		objects["/registry/"+key] = []byte(value)
	}
	return objects
}

func TestUndo(t *testing.T) {
	fresh := snapshot{objects: store(
		"clusterroles/view=rules", "clusterroles/edit=rules", "configmaps/kube-system/coredns=old", "ranges/servicenodeports=none",
		"minions/worker=ready", "pods/kube-system/kube-proxy-abcde=", "leases/kube-node-lease/worker=then",
	)}
	now := store(
		"clusterroles/view=rules", "configmaps/kube-system/coredns=new", "ranges/servicenodeports=30080",
		"minions/worker=lost", "pods/kube-system/kube-proxy-fghij=", "leases/kube-node-lease/worker=now",
		"example.com/widgets/run/a=", "leases/kube-system/operator=", "minions/fake=", "namespaces/run=", "pods/kube-system/operator-abcde=",
	)
	var got []string
	for _, o := range fresh.undo(now) {
		if o.IsPut() {
			got = append(got, "put "+string(o.KeyBytes())+"="+string(o.ValueBytes()))
		} else {
			got = append(got, "delete "+string(o.KeyBytes()))
		}
	}
	assert.Equal(t, []string{
		"delete /registry/namespaces/run",
		"delete /registry/example.com/widgets/run/a",
		"delete /registry/leases/kube-system/operator",
		"delete /registry/minions/fake",
		"delete /registry/pods/kube-system/operator-abcde",
		"put /registry/clusterroles/edit=rules",
		"put /registry/configmaps/kube-system/coredns=old",
		"put /registry/ranges/servicenodeports=none",
	}, got)
}
