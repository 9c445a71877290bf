package kafka

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

// rebalancer says whether a request's Cruise Control is there to make a
// proposal. The stand-in brokers have no partitions, so nothing is ever moved.
type rebalancer struct{ control.Env }

func setupRebalances(mgr manager.Manager, env control.Env) error {
	r := rebalancer{env}
	return builder.ControllerManagedBy(mgr).
		WithOptions(control.Options()).
		For(&v1beta2.KafkaRebalance{}).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(r.requestsFor)).
		Complete(r)
}

func (r rebalancer) requestsFor(ctx context.Context, deployment client.Object) []reconcile.Request {
	cluster, ok := deployment.GetLabels()[clusterLabel]
	if !ok {
		return nil
	}
	var list v1beta2.KafkaRebalanceList
	if err := r.Client.List(ctx, &list, client.InNamespace(deployment.GetNamespace()), client.MatchingLabels{clusterLabel: cluster}); err != nil {
		log.FromContext(ctx).Error(err, "list rebalances", "cluster", cluster)
	}
	var requests []reconcile.Request
	for _, rebalance := range list.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&rebalance)})
	}
	return requests
}

func (r rebalancer) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	rebalance := &v1beta2.KafkaRebalance{}
	if err := r.Live.Get(ctx, request.NamespacedName, rebalance); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	state, message, err := r.state(ctx, rebalance)
	if err != nil {
		return reconcile.Result{}, err
	}

	before := rebalance.DeepCopy()
	since := metav1.NowMicro()
	if last := before.Status.Conditions; len(last) > 0 && last[0].Type == state && r.Defect != defect.RestampsCondition {
		since = last[0].LastTransitionTime
	}
	rebalance.Status = v1beta2.KafkaRebalanceStatus{
		ObservedGeneration: rebalance.Generation,
		Conditions:         []v1beta2.RebalanceCondition{{Type: state, Status: metav1.ConditionTrue, Message: message, LastTransitionTime: since}},
	}
	return control.Result(r.SaveStatus(ctx, before, rebalance))
}

func (r rebalancer) state(ctx context.Context, rebalance *v1beta2.KafkaRebalance) (state, message string, err error) {
	cluster := rebalance.Labels[clusterLabel]
	if cluster == "" {
		return "NotReady", "the label " + clusterLabel + " must name a Kafka", nil
	}
	deployment := &appsv1.Deployment{}
	switch err := r.Client.Get(ctx, client.ObjectKey{Namespace: rebalance.Namespace, Name: cluster + "-" + cruiseControl}, deployment); {
	case apierrors.IsNotFound(err):
		return "NotReady", "Kafka/" + cluster + " has no Cruise Control", nil
	case err != nil:
		return "", "", fmt.Errorf("get the Cruise Control of Kafka/%s: %w", cluster, err)
	case deployment.Status.AvailableReplicas == 0:
		return "PendingProposal", control.Describe(deployment) + " is not available", nil
	default:
		return "ProposalReady", "", nil
	}
}
