package emqx

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/workload"
)

const (
	instanceLabel = "apps.emqx.io/instance"
	roleLabel     = "apps.emqx.io/db-role"
	revisionLabel = "apps.emqx.io/pod-template-hash"

	core      = "core"
	replicant = "replicant"

	dashboardPort = 18083
	// onServing is the readiness gate that opens once a pod has joined the cluster.
	onServing corev1.PodConditionType = "apps.emqx.io/on-serving"
)

func (p *pass) labels(more labels.Set) map[string]string {
	return labels.Merge(labels.Set{instanceLabel: p.cluster.Name, "apps.emqx.io/managed-by": "emqx-operator"}, more)
}

func (p *pass) meta(suffix string, more labels.Set) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: p.cluster.Name + "-" + suffix, Labels: p.labels(more)}
}

func (p *pass) services() []*corev1.Service {
	cores := p.labels(labels.Set{roleLabel: core})
	dashboard := workload.Forward("dashboard", dashboardPort, dashboardPort)
	return []*corev1.Service{
		workload.Headless(p.meta("headless", nil), cores, dashboard),
		workload.Service(p.meta("listeners", nil), p.labels(nil), workload.Forward("mqtt", 1883, dashboardPort)),
	}
}

func (p *pass) coreSet() *appsv1.StatefulSet {
	spec := p.cluster.Spec.CoreTemplate.Spec
	pod := p.pod(core, "$(POD_NAME)."+p.peers(), spec.NodeSpec)
	pvc := spec.VolumeClaimTemplates.DeepCopy()
	if pvc != nil && len(pvc.AccessModes) == 0 {
		pvc.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	pvcs := workload.MountData(&pod.Spec, pvc)
	meta := p.revise(core, &pod, pvcs)
	return &appsv1.StatefulSet{
		ObjectMeta: meta,
		Spec: appsv1.StatefulSetSpec{
			Replicas:             &spec.Replicas,
			Selector:             &metav1.LabelSelector{MatchLabels: pod.Labels},
			ServiceName:          p.cluster.Name + "-headless",
			Template:             pod,
			VolumeClaimTemplates: pvcs,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
		},
	}
}

// replicantSet is nil for a cluster without a replicant template.
func (p *pass) replicantSet() *appsv1.ReplicaSet {
	if p.cluster.Spec.ReplicantTemplate == nil {
		return nil
	}
	spec := p.cluster.Spec.ReplicantTemplate.Spec
	pod := p.pod(replicant, "$(POD_IP)", spec)
	meta := p.revise(replicant, &pod, nil)
	return &appsv1.ReplicaSet{
		ObjectMeta: meta,
		Spec:       appsv1.ReplicaSetSpec{Replicas: &spec.Replicas, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: pod},
	}
}

// revise labels a template with its own hash, and names the workload after it.
func (p *pass) revise(role string, pod *corev1.PodTemplateSpec, pvcs []corev1.PersistentVolumeClaim) metav1.ObjectMeta {
	revision := control.Digest(pod, pvcs)
	pod.Labels[revisionLabel] = revision
	return p.meta(role+"-"+revision, pod.Labels)
}

func (p *pass) peers() string {
	return p.cluster.Name + "-headless.$(POD_NAMESPACE).svc.cluster.local"
}

func (p *pass) pod(role, host string, spec v2beta1.NodeSpec) corev1.PodTemplateSpec {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	container := workload.Container("emqx", p.cluster.Spec.Image, dashboardPort, spec.Resources)
	container.Args = append(container.Args, "--role="+role, "--node=emqx@"+host, "--peers="+p.peers()+".")
	container.Env = []corev1.EnvVar{
		field("POD_NAME", "metadata.name"), field("POD_NAMESPACE", "metadata.namespace"), field("POD_IP", "status.podIP"),
	}
	pod := workload.Pod(p.labels(labels.Set{roleLabel: role}), container)
	pod.Spec.NodeSelector = spec.NodeSelector
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: onServing}}
	return pod
}
