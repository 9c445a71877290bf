// Package v1beta2 is the part of Strimzi's API that the operator acts on.
// Other fields are kept and ignored.
//
// +kubebuilder:object:generate=true
// +groupName=kafka.strimzi.io
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "kafka.strimzi.io", Version: "v1beta2"}
	scheme.AddKnownTypes(version, &Kafka{}, &KafkaList{}, &KafkaRebalance{}, &KafkaRebalanceList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
