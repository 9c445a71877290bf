package proxy

import (
	"encoding/json"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// holderIn returns who holds the leader lock that the call has written, if it has written one.
func (c *Call) holderIn(reply []byte) string {
	if c.Verb == "get" || c.Verb == "delete" || c.Resource != "leases" && c.Resource != "configmaps" {
		return ""
	}
	object, _, _ := scheme.Codecs.UniversalDeserializer().Decode(reply, nil, nil) // what cannot be read is no lock
	var record resourcelock.LeaderElectionRecord
	switch lock := object.(type) {
	case *coordinationv1.Lease:
		record = *resourcelock.LeaseSpecToLeaderElectionRecord(&lock.Spec)
	case *corev1.ConfigMap:
		_ = json.Unmarshal([]byte(lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]), &record)
	}
	return record.HolderIdentity
}
