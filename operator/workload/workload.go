// Package workload builds the pods, PVCs and Services that run the stand-in operand.
package workload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/operator/operand"
)

const (
	// Port is where an operand listens, unless its product has a port of its own.
	Port = 8080
	// Data names the volume, and the PVC template, that holds an operand's marker.
	Data = "data"
)

// Image is the operand image of a release.
func Image(release string) string { return "example.com/seatrial/operand:" + release }

// Container runs the operand on a port. Without requests, it gets tiny ones.
func Container(name, image string, port int32, resources corev1.ResourceRequirements) corev1.Container {
	if len(resources.Requests)+len(resources.Limits) == 0 {
		resources.Requests = corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("1m"),
			corev1.ResourceMemory: resource.MustParse("8Mi"),
		}
	}
	return corev1.Container{
		Name:      name,
		Image:     image,
		Args:      []string{"serve", fmt.Sprintf("--port=%d", port)},
		Ports:     []corev1.ContainerPort{{ContainerPort: port}},
		Resources: resources,
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{
				HTTPGet: &corev1.HTTPGetAction{Path: operand.StatusPath, Port: intstr.FromInt32(port)},
			},
			PeriodSeconds:  1,
			TimeoutSeconds: 2,
		},
	}
}

// Pod is a template for operands, which never talk to the API server.
func Pod(labels map[string]string, containers ...corev1.Container) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec: corev1.PodSpec{
			Containers:                    containers,
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(int64(10)),
		},
	}
}

// Mount adds a volume to the pod, and mounts it read-only in the first container.
func Mount(pod *corev1.PodSpec, name, path string, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	first := &pod.Containers[0]
	first.VolumeMounts = append(first.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true})
}

// MountData mounts the Data volume, which is the PVC if one is given, and
// returns the volumeClaimTemplates for the StatefulSet.
func MountData(pod *corev1.PodSpec, pvc *corev1.PersistentVolumeClaimSpec) []corev1.PersistentVolumeClaim {
	first := &pod.Containers[0]
	first.VolumeMounts = append(first.VolumeMounts, corev1.VolumeMount{Name: Data, MountPath: operand.DataDir})
	if pvc == nil {
		scratch := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: Data, VolumeSource: scratch})
		return nil
	}
	return []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: Data}, Spec: *pvc}}
}

// Claim asks for a volume that one node can write. A nil class is the default one.
func Claim(class *string, size resource.Quantity) *corev1.PersistentVolumeClaimSpec {
	return &corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: class,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}
}

// Service leads to the selected pods.
func Service(meta metav1.ObjectMeta, selector map[string]string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: meta,
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: selector, Ports: ports},
	}
}

// Headless gives each selected pod a name, also before it is ready.
func Headless(meta metav1.ObjectMeta, selector map[string]string, ports ...corev1.ServicePort) *corev1.Service {
	service := Service(meta, selector, ports...)
	service.Spec.ClusterIP = corev1.ClusterIPNone
	service.Spec.PublishNotReadyAddresses = true
	return service
}

// Forward leads a port of a Service to the operand's.
func Forward(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: port, TargetPort: intstr.FromInt32(target)}
}

// Has reports whether a condition of the pod is true.
func Has(pod *corev1.Pod, condition corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// Serving reports whether the pod is ready and not on its way out.
func Serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && Has(pod, corev1.PodReady)
}
