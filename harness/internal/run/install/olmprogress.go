package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// finalReasons fail a CSV for what it says itself, so no wait will help.
var finalReasons = []operatorsv1alpha1.ConditionReason{
	operatorsv1alpha1.CSVReasonComponentFailedNoRetry, operatorsv1alpha1.CSVReasonInvalidInstallModes,
	operatorsv1alpha1.CSVReasonInvalidStrategy, operatorsv1alpha1.CSVReasonInvalidWebhookDescription,
	operatorsv1alpha1.CSVReasonUnsupportedOperatorGroup,
}

// progress is how far OLM is with an object.
type progress struct {
	done bool
	// obstacle is what OLM says is in its way, if anything.
	obstacle string
}

// awaitOLM holds a wait that runs out against the bundle only if OLM has named an obstacle.
func (r *release) awaitOLM(ctx context.Context, about *unstructured.Unstructured, sources []source, look func() (progress, error)) error {
	var last progress
	err := await(ctx, sources, func() (bool, error) {
		now, err := look()
		if err == nil {
			last = now
		}
		return now.done, err
	})
	switch ref := history.RefOf(about); {
	case err == nil || !errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		return err
	case last.obstacle != "":
		return &NotRunningError{Operator: r.name, Reason: last.obstacle, Objects: []history.Ref{ref}}
	default:
		return fmt.Errorf("the cluster has OLM's CRDs, but its controllers have not reconciled %s: %w", ref, err)
	}
}

// awaitInstalling returns the CSV's Deployments once OLM has written them. It does
// not wait for the phase Succeeded, which would be to ask for readiness.
func (r *release) awaitInstalling(ctx context.Context, csv *unstructured.Unstructured) (made []*unstructured.Unstructured, err error) {
	client, namespace := r.set.env.Kube.Dynamic, csv.GetNamespace()
	deployments := appsv1.SchemeGroupVersion.WithResource("deployments")
	sources := []source{named(client.Resource(csvs).Namespace(namespace), csv.GetName()), {resource: client.Resource(deployments).Namespace(namespace)}}
	err = r.awaitOLM(ctx, csv, sources, func() (progress, error) {
		status, err := r.set.statusOf(ctx, csv)
		if err != nil {
			return progress{}, err
		}
		if made, err = r.set.list(ctx, deployments, namespace, ownerLabels(csv.GetName(), namespace)); err != nil {
			return progress{}, err
		}
		if status.Phase != operatorsv1alpha1.CSVPhaseInstalling && status.Phase != operatorsv1alpha1.CSVPhaseSucceeded {
			return heldUp(csv, status)
		}
		for _, wanted := range deploymentsOf(csv.Object) {
			if !slices.ContainsFunc(made, func(live *unstructured.Unstructured) bool { return digestOf(live.Object) == digestOf(wanted) }) {
				return progress{}, nil
			}
		}
		return progress{done: true}, nil
	})
	return made, err
}

func digestOf(deployment map[string]any) string {
	return text(deployment, "spec", "template", "metadata", "annotations", specDigest)
}

func (s *Set) statusOf(ctx context.Context, csv *unstructured.Unstructured) (*operatorsv1alpha1.ClusterServiceVersionStatus, error) {
	live, _, err := s.live(ctx, csv)
	if err != nil {
		return nil, err
	}
	if live == nil {
		return nil, fmt.Errorf("%s is gone", history.RefOf(csv))
	}
	return decode[operatorsv1alpha1.ClusterServiceVersionStatus](mapAt(live.Object, "status"))
}

// heldUp reads why a CSV has not succeeded. OLM takes a failed one through its phases
// again and again, so a failure among its conditions says more than its phase.
func heldUp(csv *unstructured.Unstructured, status *operatorsv1alpha1.ClusterServiceVersionStatus) (progress, error) {
	phase, reason, message := status.Phase, status.Reason, status.Message
	if phase == operatorsv1alpha1.CSVPhaseNone || phase == operatorsv1alpha1.CSVPhaseSucceeded {
		return progress{}, nil
	}
	for _, condition := range status.Conditions {
		if condition.Phase == operatorsv1alpha1.CSVPhaseFailed {
			phase, reason, message = condition.Phase, condition.Reason, condition.Message
		}
	}
	obstacle := fmt.Sprintf("OLM reports %s as %s (%s): %s", history.RefOf(csv), phase, reason, message)
	if phase == operatorsv1alpha1.CSVPhaseFailed && slices.Contains(finalReasons, reason) {
		return progress{}, errors.New(obstacle)
	}
	for _, required := range status.RequirementStatus {
		if required.Status != operatorsv1alpha1.RequirementStatusReasonPresent && required.Message != "" {
			obstacle += fmt.Sprintf("; %s/%s: %s", required.Kind, required.Name, required.Message)
		}
	}
	return progress{obstacle: obstacle}, nil
}
