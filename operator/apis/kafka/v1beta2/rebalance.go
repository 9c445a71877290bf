package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KafkaRebalance asks for a proposal for the cluster that its label
// strimzi.io/cluster names.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[0].type`
type KafkaRebalance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   KafkaRebalanceSpec   `json:"spec"`
	Status KafkaRebalanceStatus `json:"status,omitempty"`
}

// KafkaRebalanceList is a list of KafkaRebalance resources.
// +kubebuilder:object:root=true
type KafkaRebalanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []KafkaRebalance `json:"items"`
}

// KafkaRebalanceSpec says what to optimise.
// +kubebuilder:pruning:PreserveUnknownFields
type KafkaRebalanceSpec struct {
	Goals []string `json:"goals,omitempty"`
}

// KafkaRebalanceStatus is the state of a request.
type KafkaRebalanceStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds one entry, whose type is the state.
	Conditions []RebalanceCondition `json:"conditions,omitempty"`
}

// RebalanceCondition is one of NotReady, PendingProposal and ProposalReady.
type RebalanceCondition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Message            string                 `json:"message,omitempty"`
	LastTransitionTime metav1.MicroTime       `json:"lastTransitionTime"`
}
