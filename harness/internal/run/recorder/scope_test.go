package recorder

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
)

// notebook is a shared cluster and a history that keep the UIDs that they are given.
type notebook struct {
	created                      func(types.UID)
	recorded, adopted, mentioned []types.UID
	wrote                        bool
}

func (n *notebook) OnCreate(created func(types.UID))   { n.created = created }
func (n *notebook) Wrote(schema.GroupResource) bool    { return n.wrote }
func (n *notebook) Hindrance() string                  { return "" }
func (n *notebook) Adopt(o cluster.Object)             { n.adopted = append(n.adopted, o.UID) }
func (n *notebook) Mention(o cluster.Object, _ string) { n.mentioned = append(n.mentioned, o.UID) }
func (n *notebook) Record(r history.Record) {
	n.recorded = append(n.recorded, r.Change.Object.GetUID())
}

func TestOnlyWhatIsTiedToTheRunIsRecordedInAnyOrder(t *testing.T) {
	const owner = `ownerReferences: [{apiVersion: example.com/v1, kind: Site, uid: site}]`
	objects := []struct{ manager, text string }{
		{"op", `{apiVersion: example.com/v1, kind: Site, metadata: {uid: site, namespace: default, name: shop}}`},
		{"", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {uid: crd}, spec: {group: example.com, names: {kind: Site}}}`},
		{"op", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {uid: sts, namespace: default, name: db, ` + owner + `}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}`},
		{"op", `{apiVersion: v1, kind: Service, metadata: {uid: service, namespace: default, name: db, finalizers: [lb], ` + owner + `}}`},
		{"", `{apiVersion: v1, kind: Endpoints, metadata: {uid: endpoints, namespace: default, name: db}}`},
		{"", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {uid: pvc, namespace: default, name: data-db-0}, spec: {storageClassName: fast}}`},
		{"", `{apiVersion: v1, kind: PersistentVolume, metadata: {uid: pv}, spec: {claimRef: {uid: pvc}, persistentVolumeReclaimPolicy: Retain}}`},
		{"", `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {uid: class, name: fast}}`},
		{"", `{apiVersion: v1, kind: Event, metadata: {uid: event, namespace: default}, involvedObject: {uid: pvc}}`},
		{"op", `{apiVersion: v1, kind: ConfigMap, metadata: {uid: labelled, namespace: default, labels: {site: shop}}}`},
		{"", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {uid: named, name: seatrial-abcde-reader}}`},

		{"op", `{apiVersion: example.com/v1, kind: Site, metadata: {uid: their-site, namespace: theirs, name: shop}}`},
		{"op", `{apiVersion: v1, kind: ConfigMap, metadata: {uid: their-child, namespace: theirs, labels: {site: shop}}}`},
		{"argo", `{apiVersion: v1, kind: ConfigMap, metadata: {uid: their-namesake, namespace: default, labels: {app: shop}}}`},
		{"", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {uid: their-pvc, namespace: default, name: data-db-old-0}, spec: {storageClassName: slow}}`},
		{"", `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {uid: their-class, name: slow}}`},
		{"", `{apiVersion: v1, kind: Event, metadata: {uid: their-event, namespace: default}, involvedObject: {uid: class}}`},
	}
	for _, backwards := range []bool{false, true} {
		n := &notebook{}
		s := newScope(n, n, "seatrial-abcde")
		if !backwards {
			n.created("site")
		}
		for i := range objects {
			if backwards {
				i = len(objects) - 1 - i
			}
			obj := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(objects[i].text), obj))
			s.observe(schema.GroupVersionResource{}, &history.Change{Type: history.Added, Object: obj}, []string{objects[i].manager})
		}
		n.created("site")
		assert.ElementsMatch(t, []types.UID{"site", "crd", "sts", "service", "endpoints", "pvc", "pv", "class", "event", "labelled", "named"}, n.recorded)
		assert.ElementsMatch(t, []types.UID{"service", "pvc"}, n.adopted)
		assert.ElementsMatch(t, []types.UID{"pv", "labelled", "named"}, n.mentioned)
	}
}

func TestWhatTheRunHasCreatedIsNewAlsoInALateFirstList(t *testing.T) {
	n := &notebook{wrote: true}
	s := newScope(n, n, "seatrial-abcde")
	site := &history.Change{Type: history.Existed, Object: &unstructured.Unstructured{}}
	site.Object.SetUID("site")
	n.created("site")
	s.observe(schema.GroupVersionResource{}, site, nil)
	assert.Equal(t, []types.UID{"site"}, n.recorded)
	assert.Equal(t, history.Added, site.Type)
}

func TestAnOperatorInPodsIsKnownByAFieldManagerThatNobodyElseHas(t *testing.T) {
	for others, want := range map[string][]types.UID{"other": {"site", "pod", "role"}, "manager": {"site", "pod"}} {
		n := &notebook{}
		s := newScope(n, n, "seatrial-abcde")
		observe := func(change history.ChangeType, manager, text string) {
			obj := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(text), obj))
			s.observe(schema.GroupVersionResource{}, &history.Change{Type: change, Object: obj}, []string{manager})
		}
		observe(history.Existed, others, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {uid: lease}}`)
		observe(history.Added, "manager", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {uid: role}}`)
		observe(history.Added, "manager", `{apiVersion: example.com/v1, kind: Site, metadata: {uid: site, namespace: default, name: shop}}`)
		observe(history.Added, "", `{apiVersion: v1, kind: Pod, metadata: {uid: pod, labels: {seatrial.dev/operator: op}}}`)
		n.created("site")
		n.created("pod")
		assert.Equal(t, want, n.recorded)
		assert.Len(t, n.mentioned, len(want)-2)
	}
}
