package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// provision makes a volume for a PVC that the volume controller has handed to
// a served provisioner.
func (s *Provisioner) provision(ctx context.Context, ref Ref, pvc *corev1.PersistentVolumeClaim) error {
	// Kubernetes before 1.23 writes only the second.
	if !served[cmp.Or(pvc.Annotations[storagehelpers.AnnStorageProvisioner], pvc.Annotations[storagehelpers.AnnBetaStorageProvisioner])] {
		return nil
	}
	name := "pvc-" + string(pvc.UID)
	if _, ok := cached[*corev1.PersistentVolume](s.volumes, "", name); ok {
		return nil
	}
	class, err := s.kube.StorageV1().StorageClasses().Get(ctx, storagehelpers.GetPersistentVolumeClaimClass(pvc), metav1.GetOptions{})
	if err != nil {
		return err
	}
	waitsForPod := *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && !storagehelpers.IsDelayBindingProvisioning(pvc)
	if !served[class.Provisioner] || waitsForPod || s.heldBack(ref, class.Name) {
		return nil
	}
	if pvc.Spec.Selector != nil || pvc.Spec.DataSource != nil || pvc.Spec.DataSourceRef != nil {
		return s.warn(ctx, pvc, "the harness provisions only empty volumes, for PVCs without a selector or data source")
	}

	volume := newVolume(name, pvc, class)
	node := pvc.Annotations[storagehelpers.AnnSelectedNode]
	if slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(pvc.Spec.AccessModes, corev1.ReadOnlyMany) {
		node = ""
	}
	if volume.Spec.NodeAffinity, err = s.affinity(ctx, node); err != nil {
		return err
	}
	if volume.Spec.PersistentVolumeSource, err = s.disk(ctx, name, node); err != nil {
		return errors.Join(err, s.warn(ctx, pvc, "the harness has no disk for this PVC: "+err.Error()))
	}
	if _, err := s.kube.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func newVolume(name string, pvc *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{storagehelpers.AnnDynamicallyProvisioned: provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			// Without the UID, binding waits for the volume controller's resync.
			ClaimRef:                      new(referenceTo(pvc)),
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *pvc.Spec.Resources.Requests.Storage()},
			AccessModes:                   pvc.Spec.AccessModes,
			VolumeMode:                    pvc.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
		},
	}
}

func referenceTo(pvc *corev1.PersistentVolumeClaim) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: pvcKind, Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID}
}

// affinity ties a volume to a node, or to none if name is empty.
func (s *Provisioner) affinity(ctx context.Context, name string) (*corev1.VolumeNodeAffinity, error) {
	if name == "" {
		return nil, nil
	}
	node, err := s.kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	host := corev1.NodeSelectorRequirement{
		Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{cmp.Or(node.Labels[corev1.LabelHostname], name)},
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{host}}},
	}}, nil
}

func (s *Provisioner) disk(ctx context.Context, name, node string) (corev1.PersistentVolumeSource, error) {
	s.mu.Lock()
	source, made := s.sources[name]
	s.mu.Unlock()
	if made {
		return source, nil
	}
	source, err := s.disks.CreateDisk(ctx, name, node)
	if err == nil {
		s.mu.Lock()
		s.sources[name] = source
		s.mu.Unlock()
	}
	return source, err
}

// warn leaves one Event on a PVC, so that an explanation can say why it is Pending.
func (s *Provisioner) warn(ctx context.Context, pvc *corev1.PersistentVolumeClaim, message string) error {
	now := metav1.Now()
	_, err := s.kube.CoreV1().Events(pvc.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "provisioning." + string(pvc.UID)},
		InvolvedObject: referenceTo(pvc),
		Source:         corev1.EventSource{Component: provisioner},
		Type:           corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// expand grows a volume, and then its PVC's status, to the size that the PVC
// asks for. Admission has already checked that the StorageClass allows it.
func (s *Provisioner) expand(ctx context.Context, ref Ref, pvc *corev1.PersistentVolumeClaim) error {
	size := pvc.Spec.Resources.Requests.Storage()
	if pvc.Status.Phase != corev1.ClaimBound || size.Cmp(*pvc.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	volumes := s.kube.CoreV1().PersistentVolumes()
	volume, err := volumes.Get(ctx, pvc.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !provisioned(volume) || s.heldBack(ref, volume.Spec.StorageClassName) {
		return nil
	}
	if size.Cmp(*volume.Spec.Capacity.Storage()) > 0 {
		patch := fmt.Appendf(nil, `{"spec":{"capacity":{"storage":%q}}}`, size)
		if _, err := volumes.Patch(ctx, volume.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	} else {
		size = volume.Spec.Capacity.Storage()
	}
	pvc = pvc.DeepCopy()
	pvc.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: *size}
	_, err = s.kube.CoreV1().PersistentVolumeClaims(pvc.Namespace).UpdateStatus(ctx, pvc, metav1.UpdateOptions{})
	return err
}

// reclaim deletes a volume whose PVC is gone, unless its policy is Retain.
func (s *Provisioner) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if !provisioned(volume) || volume.DeletionTimestamp != nil || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	if err := s.disks.DeleteDisk(ctx, volume.Name); err != nil {
		return err
	}
	if err := s.kube.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func provisioned(volume *corev1.PersistentVolume) bool {
	return volume.Annotations[storagehelpers.AnnDynamicallyProvisioned] == provisioner
}
