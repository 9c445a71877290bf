package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ZookeeperCluster is an ensemble of servers in named groups.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=zk
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type ZookeeperCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ZookeeperClusterSpec   `json:"spec"`
	Status ZookeeperClusterStatus `json:"status,omitempty"`
}

// ZookeeperClusterList is a list of ZookeeperCluster resources.
// +kubebuilder:object:root=true
type ZookeeperClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ZookeeperCluster `json:"items"`
}

// ZookeeperClusterSpec is the desired ensemble.
// +kubebuilder:pruning:PreserveUnknownFields
type ZookeeperClusterSpec struct {
	ClusterConfig ClusterConfig `json:"clusterConfig,omitempty"`
	Servers       Servers       `json:"servers"`
}

// ClusterConfig holds what all servers share.
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterConfig struct {
	// AdminSecret names a Secret whose key "password" lets the operator send
	// clients away before it removes the servers. Stackable has no such field.
	AdminSecret string `json:"adminSecret,omitempty"`
}

// Servers holds the groups of servers.
// +kubebuilder:pruning:PreserveUnknownFields
type Servers struct {
	RoleGroups map[string]RoleGroup `json:"roleGroups"`
}

// RoleGroup is a number of like servers.
// +kubebuilder:pruning:PreserveUnknownFields
type RoleGroup struct {
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas int32       `json:"replicas"`
	Config   GroupConfig `json:"config,omitempty"`
}

// GroupConfig configures the servers of a group.
// +kubebuilder:pruning:PreserveUnknownFields
type GroupConfig struct {
	Resources Resources `json:"resources,omitempty"`
}

// Resources is what each server is given.
// +kubebuilder:pruning:PreserveUnknownFields
type Resources struct {
	Storage Storage `json:"storage,omitempty"`
}

// Storage holds a server's volumes.
// +kubebuilder:pruning:PreserveUnknownFields
type Storage struct {
	Data Volume `json:"data,omitempty"`
}

// Volume is a claim of each server.
// +kubebuilder:pruning:PreserveUnknownFields
type Volume struct {
	// Capacity is 1Gi by default. Claims grow with it, and never shrink.
	Capacity     *resource.Quantity `json:"capacity,omitempty"`
	StorageClass *string            `json:"storageClass,omitempty"`
}

// ZookeeperClusterStatus is the observed state of an ensemble.
type ZookeeperClusterStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// DiscoveryHash changes when the ConfigMap that clients read does.
	DiscoveryHash string `json:"discoveryHash,omitempty"`
}
