// Package v2beta1 is the part of EMQX's API that the operator acts on.
// Other fields are kept and ignored.
//
// +kubebuilder:object:generate=true
// +groupName=apps.emqx.io
package v2beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "apps.emqx.io", Version: "v2beta1"}
	scheme.AddKnownTypes(version, &EMQX{}, &EMQXList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
