package sites

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const port = 8080

// syncChildren reports whether all pods are ready.
func (r *reconciler) syncChildren(ctx context.Context, s site) (bool, error) {
	name := metav1.ObjectMeta{Name: s.GetName(), Namespace: s.GetNamespace()}
	secret, service, deployment := &corev1.Secret{ObjectMeta: name}, &corev1.Service{ObjectMeta: name}, &appsv1.Deployment{ObjectMeta: name}
	own := func(child client.Object, shape func()) error {
		_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
			shape()
			return controllerutil.SetControllerReference(s.Unstructured, child, r.Scheme())
		})
		return client.IgnoreAlreadyExists(err) // the cache is behind, and its event will come
	}
	err := errors.Join(
		own(secret, func() { r.shapeSecret(secret) }),
		own(service, func() { r.shapeService(s, service) }),
		own(deployment, func() { r.shapeDeployment(s, deployment) }),
		client.IgnoreAlreadyExists(r.createUnowned(ctx, s)),
	)
	n := deployment.Status
	return n.ObservedGeneration == deployment.Generation && n.Replicas == s.Replicas && n.UpdatedReplicas == s.Replicas && n.ReadyReplicas == s.Replicas, err
}

func (r *reconciler) shapeSecret(secret *corev1.Secret) {
	if secret.Data == nil || r.habit == NewPasswordOnRestart {
		secret.Data = map[string][]byte{"password": []byte(r.process)}
	}
}

func (r *reconciler) shapeService(s site, service *corev1.Service) {
	if service.Spec.Ports == nil {
		service.Spec = corev1.ServiceSpec{Selector: map[string]string{"site": s.GetName()}, Ports: []corev1.ServicePort{{Port: port}}}
	} else if r.habit == IgnoresServiceType || r.habit == Forgetful {
		return
	}
	service.Spec.Type = s.ServiceType
}

func (r *reconciler) shapeDeployment(s site, deployment *appsv1.Deployment) {
	pod := &deployment.Spec.Template
	switch {
	case pod.Spec.Containers == nil:
		deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"site": s.GetName()}}
		pod.Spec.Containers = []corev1.Container{{Name: "web", Ports: []corev1.ContainerPort{{ContainerPort: port}}}}
	case r.habit == RefusesUpdates && pod.Spec.Containers[0].Image != s.Image:
		r.events.Eventf(s.Unstructured, nil, corev1.EventTypeNormal, "ChangeRefused", "Update", "the image of a Site cannot be changed")
		return
	case r.habit == IgnoresUpdates:
		return
	}
	if pod.Labels == nil || r.habit != KeepsRemovedLabels && r.habit != Forgetful {
		pod.Labels = maps.Clone(deployment.Spec.Selector.MatchLabels)
	}
	maps.Copy(pod.Labels, s.PodLabels)
	web := &pod.Spec.Containers[0]
	deployment.Spec.Replicas, web.Image = &s.Replicas, s.Image
	switch r.habit {
	case ManglesImage:
		web.Image += ":latest"
	case LateStageBreaks:
		pod.Spec.NodeSelector = map[string]string{"pool": "none-such"}
	case RollsOnRestart:
		web.Env = []corev1.EnvVar{{Name: "WRITTEN_BY", Value: r.process}}
	case RollsOnResync:
		pod.Annotations = map[string]string{"web.example.org/config": fmt.Sprintf("%x", time.Now().Unix()/3)}
	}
}

func (r *reconciler) createUnowned(ctx context.Context, s site) error {
	switch r.habit {
	case LeaksClusterRole:
		return r.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("site-%x", sha256.Sum224([]byte(s.GetNamespace()+s.GetName())))}})
	case SharedConfig: // for all Sites, with a label that happens to be the name of one
		return r.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "common", Namespace: s.GetNamespace(), Labels: map[string]string{"team": "shop"}}})
	}
	return nil
}
