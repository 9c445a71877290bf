package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
)

// bare is a typed client with a watch, on a cluster that nothing else observes.
type bare struct {
	kubernetes.Interface

	b           *testing.B
	deployments appsclient.DeploymentInterface
	changes     watch.Interface
}

// timeBare times a job on a new cluster, after the same warm-up as warmUp.
func timeBare(b *testing.B, job func(bare)) time.Duration {
	cluster := simtest.Start(b)
	config := rest.CopyConfig(cluster.Config())
	config.QPS = -1
	c := bare{Interface: kubernetes.NewForConfigOrDie(config), b: b}
	c.deployments = c.AppsV1().Deployments(metav1.NamespaceDefault)
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	defer cancel()
	var err error
	c.changes, err = c.deployments.Watch(ctx, metav1.ListOptions{})
	require.NoError(b, err)
	c.awaitRollout(c.deployments.Create(ctx, deployment("warm", 1), metav1.CreateOptions{}))

	began := time.Now()
	job(c)
	took := time.Since(began)
	require.NoError(b, cluster.Release(ctx))
	return took
}

func (c bare) await(changes watch.Interface, done func(watch.Event) bool) {
	for event := range changes.ResultChan() {
		require.NotEqual(c.b, watch.Error, event.Type, "%v", event.Object)
		if done(event) {
			return
		}
	}
	c.b.Fatal("the watch ended")
}

func (c bare) awaitRollout(written *appsv1.Deployment, err error) {
	require.NoError(c.b, err)
	c.await(c.changes, func(event watch.Event) bool {
		d := event.Object.(*appsv1.Deployment)
		return d.UID == written.UID && d.Generation >= written.Generation && rolledOut(d)
	})
}

func rolledOut(d *appsv1.Deployment) bool {
	s, want := d.Status, *d.Spec.Replicas
	return s.ObservedGeneration == d.Generation && s.Replicas == want && s.UpdatedReplicas == want && s.ReadyReplicas == want
}

// expectRollout is rolledOut as a step.
func expectRollout(name string, generation, replicas int) string {
	return fmt.Sprintf("- expect: {object: Deployment/%s, match: {status: "+
		"{observedGeneration: %d, replicas: %d, updatedReplicas: %[3]d, readyReplicas: %[3]d}}}\n", name, generation, replicas)
}

// warmUp begins a scenario's steps, so that the controllers' start is not timed.
func warmUp(b *testing.B) string {
	return "steps:\n" + apply(b, deployment("warm", 1)) + expectRollout("warm", 1, 1) + "  name: warm\n"
}

func apply(b *testing.B, object metav1.Object) string {
	text, err := json.Marshal(object)
	require.NoError(b, err)
	return fmt.Sprintf("- apply: %s\n", text)
}

func deployment(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "member", Image: "example.com/member:1"}}},
			},
		},
	}
}
