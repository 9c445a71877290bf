package provisioner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	provisioner = "seatrial.dev/disk"

	// defaultClass has the name that manifests written for kind or minikube use.
	// spareDefaultClass stands in when a scenario defines that name itself.
	defaultClass      = "standard"
	spareDefaultClass = "seatrial-default"
	defaultAnnotation = "storageclass.kubernetes.io/is-default-class"
)

// served are the provisioners that the harness acts for: its own, and those that
// come with development clusters. Any other may be the operator under test.
var served = map[string]bool{
	provisioner:                true,
	"rancher.io/local-path":    true,
	"k8s.io/minikube-hostpath": true,
	"docker.io/hostpath":       true,
	"microk8s.io/hostpath":     true,
}

func createClasses(ctx context.Context, client *kube.Client, classes []scenario.StorageClass) error {
	fallback := storageClass(scenario.StorageClass{Name: defaultClass, Expandable: true})
	fallback.Annotations = map[string]string{defaultAnnotation: "true"}
	if slices.ContainsFunc(classes, func(class scenario.StorageClass) bool { return class.Name == defaultClass }) {
		fallback.Name = spareDefaultClass
	}
	all := []*storagev1.StorageClass{fallback}
	for _, class := range classes {
		all = append(all, storageClass(class))
	}
	for _, class := range all {
		if err := replaceClass(ctx, client, class); err != nil {
			return fmt.Errorf("StorageClass/%s: %w", class.Name, err)
		}
	}
	return nil
}

func storageClass(class scenario.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: class.Name},
		Provisioner:          provisioner,
		VolumeBindingMode:    new(cmp.Or(class.Binding, storagev1.VolumeBindingWaitForFirstConsumer)),
		ReclaimPolicy:        new(cmp.Or(class.Reclaim, corev1.PersistentVolumeReclaimDelete)),
		AllowVolumeExpansion: new(class.Expandable),
	}
}

// replaceClass deletes a StorageClass of the same name, as its fields are immutable.
func replaceClass(ctx context.Context, client *kube.Client, class *storagev1.StorageClass) error {
	classes := client.StorageV1().StorageClasses()
	if err := classes.Delete(ctx, class.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	_, err := classes.Create(ctx, class, metav1.CreateOptions{})
	return err
}
