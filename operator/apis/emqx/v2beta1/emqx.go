package v2beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// EMQX is a cluster of core nodes and replicants.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=emqxes,shortName=emqx
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type EMQX struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EMQXSpec   `json:"spec"`
	Status EMQXStatus `json:"status,omitempty"`
}

// EMQXList is a list of EMQX resources.
// +kubebuilder:object:root=true
type EMQXList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EMQX `json:"items"`
}

// EMQXSpec is the desired cluster.
// +kubebuilder:pruning:PreserveUnknownFields
type EMQXSpec struct {
	Image string `json:"image"`
	// +kubebuilder:default={}
	CoreTemplate      CoreTemplate       `json:"coreTemplate,omitempty"`
	ReplicantTemplate *ReplicantTemplate `json:"replicantTemplate,omitempty"`
}

// CoreTemplate describes the core nodes.
// +kubebuilder:pruning:PreserveUnknownFields
type CoreTemplate struct {
	// +kubebuilder:default={}
	Spec CoreSpec `json:"spec,omitempty"`
}

// ReplicantTemplate describes the replicants.
// +kubebuilder:pruning:PreserveUnknownFields
type ReplicantTemplate struct {
	// +kubebuilder:default={}
	Spec NodeSpec `json:"spec,omitempty"`
}

// NodeSpec is what cores and replicants have in common.
// +kubebuilder:pruning:PreserveUnknownFields
type NodeSpec struct {
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas     int32                       `json:"replicas"`
	Resources    corev1.ResourceRequirements `json:"resources,omitempty"`
	NodeSelector map[string]string           `json:"nodeSelector,omitempty"`
}

// CoreSpec is a NodeSpec with storage.
// +kubebuilder:pruning:PreserveUnknownFields
type CoreSpec struct {
	NodeSpec `json:",inline"`

	VolumeClaimTemplates *corev1.PersistentVolumeClaimSpec `json:"volumeClaimTemplates,omitempty"`
}

// EMQXStatus is the observed state of a cluster.
type EMQXStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	CoreNodes            []Node      `json:"coreNodes,omitempty"`
	CoreNodesStatus      NodesStatus `json:"coreNodesStatus,omitempty"`
	ReplicantNodes       []Node      `json:"replicantNodes,omitempty"`
	ReplicantNodesStatus NodesStatus `json:"replicantNodesStatus,omitempty"`
}

// Node is a member of the cluster, and the pod that runs it.
type Node struct {
	Node          string    `json:"node"`
	NodeStatus    string    `json:"node_status,omitempty"`
	Role          string    `json:"role,omitempty"`
	PodUID        types.UID `json:"podUID,omitempty"`
	ControllerUID types.UID `json:"controllerUID,omitempty"`
}

// NodesStatus sums up the members of one role. During a rollout the current
// revision is the one that serves, and the update revision the one that is wanted.
type NodesStatus struct {
	Replicas        int32  `json:"replicas,omitempty"`
	ReadyReplicas   int32  `json:"readyReplicas,omitempty"`
	CurrentRevision string `json:"currentRevision,omitempty"`
	CurrentReplicas int32  `json:"currentReplicas,omitempty"`
	UpdateRevision  string `json:"updateRevision,omitempty"`
	UpdateReplicas  int32  `json:"updateReplicas,omitempty"`
}
