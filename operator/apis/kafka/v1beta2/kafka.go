package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kafka is a cluster of brokers, with its ZooKeeper and companions.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=kafkas
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type Kafka struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   KafkaSpec   `json:"spec"`
	Status KafkaStatus `json:"status,omitempty"`
}

// KafkaList is a list of Kafka resources.
// +kubebuilder:object:root=true
type KafkaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Kafka `json:"items"`
}

// KafkaSpec is the desired cluster. A companion runs if its key is present.
// +kubebuilder:pruning:PreserveUnknownFields
type KafkaSpec struct {
	Kafka          Brokers         `json:"kafka"`
	Zookeeper      Pool            `json:"zookeeper"`
	EntityOperator *EntityOperator `json:"entityOperator,omitempty"`
	CruiseControl  *Companion      `json:"cruiseControl,omitempty"`
	KafkaExporter  *Companion      `json:"kafkaExporter,omitempty"`
}

// Pool is a number of like servers with storage.
// +kubebuilder:pruning:PreserveUnknownFields
type Pool struct {
	// +kubebuilder:validation:Minimum=1
	Replicas   int32                           `json:"replicas"`
	Storage    Storage                         `json:"storage"`
	Config     map[string]apiextensionsv1.JSON `json:"config,omitempty"`
	JVMOptions map[string]apiextensionsv1.JSON `json:"jvmOptions,omitempty"`
	Resources  corev1.ResourceRequirements     `json:"resources,omitempty"`
	Template   Template                        `json:"template,omitempty"`
}

// Brokers is the pool of Kafka brokers.
// +kubebuilder:pruning:PreserveUnknownFields
type Brokers struct {
	Pool `json:",inline"`

	Version string `json:"version,omitempty"`
	// +kubebuilder:validation:MinItems=1
	Listeners []Listener `json:"listeners"`
}

// Storage is the disk of each server in a pool.
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="the storage type cannot change"
// +kubebuilder:validation:XValidation:rule="self.type == 'ephemeral' || has(self.size)",message="persistent-claim storage needs a size"
type Storage struct {
	// +kubebuilder:validation:Enum=persistent-claim;ephemeral
	// +kubebuilder:validation:MaxLength=16
	Type  string            `json:"type"`
	Size  resource.Quantity `json:"size,omitempty"`
	Class *string           `json:"class,omitempty"`
	// DeleteClaim removes a claim together with its server or cluster.
	DeleteClaim bool `json:"deleteClaim,omitempty"`
}

// Persistent reports whether servers keep their data on claims.
func (s Storage) Persistent() bool { return s.Type == "persistent-claim" }

// Template customises generated objects.
// +kubebuilder:pruning:PreserveUnknownFields
type Template struct {
	Pod PodTemplate `json:"pod,omitempty"`
}

// PodTemplate says where a pool's pods may run.
// +kubebuilder:pruning:PreserveUnknownFields
type PodTemplate struct {
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Affinity    *corev1.Affinity    `json:"affinity,omitempty"`
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Listener is a port on which the brokers take clients.
// +kubebuilder:pruning:PreserveUnknownFields
type Listener struct {
	Name string `json:"name"`
	Port int32  `json:"port"`
	// +kubebuilder:validation:Enum=internal;loadbalancer
	Type          string                `json:"type"`
	Configuration ListenerConfiguration `json:"configuration,omitempty"`
}

// LoadBalanced reports whether the listener has a load balancer for each broker.
func (l Listener) LoadBalanced() bool { return l.Type == "loadbalancer" }

// ListenerConfiguration holds a listener's overrides.
// +kubebuilder:pruning:PreserveUnknownFields
type ListenerConfiguration struct {
	Brokers []BrokerAddress `json:"brokers,omitempty"`
}

// BrokerAddress is the address that one broker advertises.
// +kubebuilder:pruning:PreserveUnknownFields
type BrokerAddress struct {
	Broker         int32  `json:"broker"`
	AdvertisedHost string `json:"advertisedHost,omitempty"`
	AdvertisedPort int32  `json:"advertisedPort,omitempty"`
}

// EntityOperator is the Deployment that holds the topic and user operators.
// +kubebuilder:pruning:PreserveUnknownFields
type EntityOperator struct {
	TopicOperator *Companion `json:"topicOperator,omitempty"`
	UserOperator  *Companion `json:"userOperator,omitempty"`
}

// Companion is a stateless container that runs beside the brokers.
// +kubebuilder:pruning:PreserveUnknownFields
type Companion struct {
	Resources corev1.ResourceRequirements `json:"resources,omitempty"`
}

// KafkaStatus is the observed state of a cluster.
type KafkaStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Listeners  []ListenerStatus   `json:"listeners,omitempty"`
	// OperatorLastSuccessfulVersion is the release that last finished a pass.
	OperatorLastSuccessfulVersion string `json:"operatorLastSuccessfulVersion,omitempty"`
}

// ListenerStatus says where clients reach a listener.
type ListenerStatus struct {
	Name             string `json:"name"`
	BootstrapServers string `json:"bootstrapServers"`
}
