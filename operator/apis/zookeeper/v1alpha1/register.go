// Package v1alpha1 is the part of Stackable's ZooKeeper API that the operator
// acts on. Other fields are kept and ignored.
//
// +kubebuilder:object:generate=true
// +groupName=zookeeper.stackable.tech
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "zookeeper.stackable.tech", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &ZookeeperCluster{}, &ZookeeperClusterList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
