package activitytest

import "fmt"

// Fields that many tests need.
const (
	Ready      = `status: {conditions: [{type: Ready, status: "True"}]}`
	RunningPod = `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
	BoundClaim = `{spec: {storageClassName: late, resources: {requests: {storage: 1Gi}}}, status: {phase: Bound, capacity: {storage: 1Gi}}}`
)

// Replicas is the spec and status of a workload that wants some pods and has some ready.
func Replicas(wanted, ready int) string {
	return fmt.Sprintf(`{spec: {replicas: %d}, status: {replicas: %[1]d, currentReplicas: %[1]d, updatedReplicas: %[1]d, readyReplicas: %d}}`, wanted, ready)
}

// Database records a healthy Database/NAME: a StatefulSet of that name, whose
// pods each mount a PVC data-NAME-N of the StorageClass late.
func (o Operator) Database(name string, pods int) {
	s, database, set := o.script, "Database/"+name, "StatefulSet/"+name
	if s.objects["StorageClass/late"] == nil {
		s.Add("StorageClass/late", "{provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}")
	}
	s.Add(database, "spec: {size: 1}")
	o.Create(set, s.OwnedBy(database), Replicas(pods, pods), "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}")
	for i := range pods {
		s.Add(fmt.Sprintf("PersistentVolumeClaim/data-%s-%d", name, i), BoundClaim)
		s.Add(fmt.Sprintf("Pod/%s-%d", name, i), s.OwnedBy(set), RunningPod,
			fmt.Sprintf("spec: {nodeName: node, volumes: [{name: data, persistentVolumeClaim: {claimName: data-%s-%d}}]}", name, i))
	}
	o.Update(database, Ready, "status: {observedGeneration: 1}")
}
