package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// claim keeps OLM, whose requests pass no guard, to what is the run's on a shared
// cluster. The run first writes to the namespace and to each object outside it:
// the guard refuses what is somebody else's, and notes what is new.
func (r *release) claim(ctx context.Context, objects []*unstructured.Unstructured) error {
	if _, shared := r.set.env.Cluster.(cluster.Shared); !shared {
		return nil
	}
	if err := r.checkReach(); err != nil {
		return err
	}
	bindings, err := r.servingBindings()
	if err != nil {
		return err
	}
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": r.spec.Namespace}}}
	for _, obj := range slices.Concat([]*unstructured.Unstructured{namespace}, objects, bindings) {
		if obj.GetNamespace() == r.spec.Namespace {
			continue
		}
		live, resource, err := r.set.live(ctx, obj)
		switch {
		case err != nil:
		case live == nil:
			_, err = r.set.env.Kube.Replace(ctx, obj, kube.Manager)
		default:
			err = kube.Retry(ctx, func() error {
				_, err := resource.Patch(ctx, obj.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: kube.Manager})
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkReach refuses what would stand in the way of other people's requests. OLM would undo a narrower selector.
func (r *release) checkReach() error {
	if len(r.bundle.csv.Spec.APIServiceDefinitions.Owned) > 0 {
		return &cluster.UnsupportedError{Reason: "OLM would register the bundle's APIServices for the whole cluster; use the sim or kind backend"}
	}
	if target, err := r.target(); err != nil || target != "" {
		return err
	}
	for _, webhook := range r.bundle.csv.Spec.WebhookDefinitions {
		if slices.ContainsFunc(webhook.Rules, r.bundle.reachesOthers) {
			return &cluster.UnsupportedError{Reason: fmt.Sprintf(
				"OLM would register webhook %s for every namespace, and for kinds that are not the bundle's own; use the sim or kind backend", webhook.GenerateName)}
		}
	}
	return nil
}

func (b *bundle) reachesOthers(rule admissionregistrationv1.RuleWithOperations) bool {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			if resource, _, _ = strings.Cut(resource, "/"); b.crd(resource+"."+group) == nil {
				return true
			}
		}
	}
	return false
}

// servingBindings are those that OLM makes, under names that are not unique, for a deployment with webhooks.
func (r *release) servingBindings() ([]*unstructured.Unstructured, error) {
	p := &bundlePlan{namespace: r.spec.Namespace}
	for _, webhook := range r.bundle.csv.Spec.WebhookDefinitions {
		p.grantServing(webhook.DomainName()+"-service", "default") // OLM fills in the ServiceAccount
	}
	err := p.encodeMade()
	return p.objects, err
}
