package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/workload"
)

// pool holds the steps that ZooKeeper servers and brokers share.
type pool struct {
	*pass
	v1beta2.Pool
	role, headless string
	version        string
	listeners      []v1beta2.Listener

	// established is how many of the wanted servers the StatefulSet has already.
	// For a new pool that is all of them: there is nothing to roll first.
	established int32
	set         *appsv1.StatefulSet
}

func (p *pool) observe(ctx context.Context) error {
	set := &appsv1.StatefulSet{ObjectMeta: p.meta(p.name(p.role), p.role)}
	p.established = p.Replicas
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(set), set); err != nil {
		return control.Wrap("get", set, client.IgnoreNotFound(err))
	}
	p.established = min(p.Replicas, *set.Spec.Replicas)
	return nil
}

// ensureSet updates the configuration and the template. It removes servers, but adds none.
func (p *pool) ensureSet(ctx context.Context) (err error) {
	if _, err := control.Ensure(ctx, p.Env, p.cluster, p.configMap()); err != nil {
		return err
	}
	p.set, err = control.Ensure(ctx, p.Env, p.cluster, p.statefulSet(p.established))
	return err
}

func (p *pool) scaleUp(ctx context.Context) error {
	if p.established == p.Replicas {
		return nil
	}
	if _, err := control.Ensure(ctx, p.Env, p.cluster, p.statefulSet(p.Replicas)); err != nil {
		return err
	}
	return control.Waitf("ScalingUp", "%s grows to %d servers", control.Describe(p.set), p.Replicas)
}

func (p *pool) statefulSet(replicas int32) *appsv1.StatefulSet {
	pod := workload.Pod(p.labels(p.role), workload.Container(p.role, workload.Image(p.Release), workload.Port, p.Resources))
	pod.Annotations = map[string]string{"strimzi.io/config-hash": control.Digest(p.version, p.Config, p.JVMOptions)}
	pod.Spec.Affinity, pod.Spec.Tolerations = p.Template.Pod.Affinity, p.Template.Pod.Tolerations
	workload.Mount(&pod.Spec, "config", "/config", corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: p.name(p.role + "-config")}},
	})
	var pvc *corev1.PersistentVolumeClaimSpec
	if p.Storage.Persistent() {
		// PVCs are made ahead of their pods and grown in place. The template
		// cannot change, so it only lends them its name, and has a token size.
		pvc = workload.Claim(p.Storage.Class, resource.MustParse("1Mi"))
	}
	pvcs := workload.MountData(&pod.Spec, pvc)
	return &appsv1.StatefulSet{
		ObjectMeta: p.meta(p.name(p.role), p.role),
		Spec: appsv1.StatefulSetSpec{
			Replicas:             &replicas,
			Selector:             &metav1.LabelSelector{MatchLabels: p.labels(p.role)},
			ServiceName:          p.name(p.headless),
			Template:             pod,
			VolumeClaimTemplates: pvcs,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			UpdateStrategy:       appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		},
	}
}

func (p *pool) configMap() *corev1.ConfigMap {
	var advertised strings.Builder
	for _, listener := range p.listeners {
		for _, address := range listener.Configuration.Brokers {
			fmt.Fprintf(&advertised, "%s.%d=%s:%d\n", listener.Name, address.Broker, address.AdvertisedHost, address.AdvertisedPort)
		}
	}
	return &corev1.ConfigMap{
		ObjectMeta: p.meta(p.name(p.role+"-config"), p.role),
		Data: map[string]string{
			"server.properties":     properties(p.Config),
			"jvm.properties":        properties(p.JVMOptions),
			"advertised.properties": advertised.String(),
		},
	}
}

func properties(values map[string]apiextensionsv1.JSON) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "%s=%s\n", key, values[key].Raw)
	}
	return text.String()
}
