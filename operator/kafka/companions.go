package kafka

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
	"github.com/seatrial/seatrial/operator/workload"
)

const cruiseControl = "cruise-control"

// ensureCompanions keeps the Deployments that the spec asks for, and no others.
func (p *pass) ensureCompanions(ctx context.Context) error {
	var keep []string
	var outcome error
	for _, want := range p.companions() {
		deployment, err := control.Ensure(ctx, p.Env, p.cluster, want)
		if err != nil {
			return err
		}
		keep = append(keep, deployment.Name)
		if outcome == nil && !rolledOut(deployment) {
			outcome = control.Waitf(rolling, "%s is not ready", control.Describe(deployment))
		}
	}
	if err := p.Prune(ctx, p.cluster, &appsv1.DeploymentList{}, keep); err != nil {
		return err
	}
	return outcome
}

func (p *pass) companions() []*appsv1.Deployment {
	containers := map[string][]corev1.Container{}
	add := func(role, name string, companion *v1beta2.Companion) {
		if companion != nil {
			port := workload.Port + int32(len(containers[role]))
			containers[role] = append(containers[role], workload.Container(name, workload.Image(p.Release), port, companion.Resources))
		}
	}
	spec := p.cluster.Spec
	if spec.EntityOperator != nil {
		add("entity-operator", "topic-operator", spec.EntityOperator.TopicOperator)
		add("entity-operator", "user-operator", spec.EntityOperator.UserOperator)
	}
	add(cruiseControl, cruiseControl, spec.CruiseControl)
	add("kafka-exporter", "kafka-exporter", spec.KafkaExporter)

	var deployments []*appsv1.Deployment
	for _, role := range []string{"entity-operator", cruiseControl, "kafka-exporter"} {
		if len(containers[role]) > 0 {
			deployments = append(deployments, p.deployment(role, containers[role]))
		}
	}
	return deployments
}

func (p *pass) deployment(role string, containers []corev1.Container) *appsv1.Deployment {
	podLabels := p.labels(role)
	podLabels["app.kubernetes.io/version"] = p.Release
	selector := p.labels(role)
	if p.Defect == defect.VersionInSelector {
		selector = podLabels
	}
	return &appsv1.Deployment{
		ObjectMeta: p.meta(p.name(role), role),
		Spec: appsv1.DeploymentSpec{
			Replicas:             new(int32(1)),
			RevisionHistoryLimit: new(int32(0)),
			Selector:             &metav1.LabelSelector{MatchLabels: selector},
			Template:             workload.Pod(podLabels, containers...),
		},
	}
}

func rolledOut(deployment *appsv1.Deployment) bool {
	status, want := deployment.Status, *deployment.Spec.Replicas
	return status.ObservedGeneration >= deployment.Generation &&
		status.Replicas == want && status.UpdatedReplicas == want && status.AvailableReplicas == want
}
