package zookeeper

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/operator/operand"
	"github.com/seatrial/seatrial/operator/secrets"
	"github.com/seatrial/seatrial/operator/workload"
)

const (
	clusterLabel = "zookeeper.stackable.tech/cluster"
	groupLabel   = "app.kubernetes.io/role-group"
	passwordKey  = "password"
)

func (p *pass) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": "zookeeper", clusterLabel: p.cluster.Name}
}

func (p *pass) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: name, Labels: p.labels()}
}

func (p *pass) setName(group string) string { return p.cluster.Name + "-server-" + group }

func (p *pass) service() *corev1.Service {
	return workload.Headless(p.meta(p.cluster.Name), p.labels(), workload.Forward("clients", 2181, workload.Port))
}

func (p *pass) discovery() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: p.meta(p.cluster.Name), Data: map[string]string{"ZOOKEEPER": p.cluster.Name + ":2181"}}
}

func (p *pass) capacity(group string) resource.Quantity {
	if capacity := p.cluster.Spec.Servers.RoleGroups[group].Config.Resources.Storage.Data.Capacity; capacity != nil {
		return *capacity
	}
	return resource.MustParse("1Gi")
}

func (p *pass) statefulSet(group string) *appsv1.StatefulSet {
	spec := p.cluster.Spec.Servers.RoleGroups[group]
	labels := p.labels()
	labels[groupLabel] = group

	container := workload.Container("zookeeper", workload.Image(p.Release), workload.Port, corev1.ResourceRequirements{})
	if secret := p.cluster.Spec.ClusterConfig.AdminSecret; secret != "" {
		password := &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: passwordKey, Optional: new(true),
		}
		container.Env = []corev1.EnvVar{{Name: operand.PasswordEnv, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: password}}}
	}
	pod := workload.Pod(labels, container)
	tls := &corev1.PersistentVolumeClaimTemplate{Spec: *workload.Claim(new(secrets.Class), resource.MustParse("1"))}
	workload.Mount(&pod.Spec, "quorum-tls-mount", "/quorum-tls", corev1.VolumeSource{
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: tls},
	})
	pvcs := workload.MountData(&pod.Spec, workload.Claim(spec.Config.Resources.Storage.Data.StorageClass, p.capacity(group)))

	return &appsv1.StatefulSet{
		ObjectMeta: p.meta(p.setName(group)),
		Spec: appsv1.StatefulSetSpec{
			Replicas:             &spec.Replicas,
			Selector:             &metav1.LabelSelector{MatchLabels: labels},
			ServiceName:          p.cluster.Name,
			Template:             pod,
			VolumeClaimTemplates: pvcs,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
		},
	}
}
