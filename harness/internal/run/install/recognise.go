package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// runsProgram reports whether a pod has a container that is no stub.
func (s *Set) runsProgram(pod *unstructured.Unstructured) bool {
	return slices.ContainsFunc(mapsAt(pod.Object, "spec", "containers"), func(container map[string]any) bool {
		image, listed := s.env.Images.Find(text(container, "image"))
		return image.HasProgram() || !listed && !s.env.StubsByDefault
	})
}

// workloadOf returns the workload at the top of a pod's owners, which may be the pod. It returns
// nil for an operand, which has another kind of owner. OLM's are the exception.
func (s *Set) workloadOf(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	for range len(templatePaths) { // owners may form a circle
		owners := obj.GetOwnerReferences()
		if len(owners) == 0 || strings.HasPrefix(owners[0].APIVersion, "operators.coreos.com/") {
			return obj, nil
		}
		owner := &unstructured.Unstructured{}
		owner.SetAPIVersion(owners[0].APIVersion)
		owner.SetKind(owners[0].Kind)
		owner.SetNamespace(obj.GetNamespace())
		owner.SetName(owners[0].Name)
		if owner.GroupVersionKind().Group != "apps" {
			return nil, nil
		}
		var err error
		if obj, _, err = s.live(ctx, owner); obj == nil {
			return nil, err
		}
	}
	return nil, nil
}

// mayOperate reports whether a ServiceAccount has the RBAC permissions of an operator.
func (s *Set) mayOperate(ctx context.Context, namespace, account string) (bool, error) {
	config := rest.CopyConfig(s.env.Kube.Config)
	config.Impersonate.UserName = serviceaccount.MakeUsername(namespace, account)
	client, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return false, err
	}
	var review *authorizationv1.SelfSubjectRulesReview
	err = kube.Retry(ctx, func() (err error) {
		review, err = client.SelfSubjectRulesReviews().Create(ctx, &authorizationv1.SelfSubjectRulesReview{
			Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return false, fmt.Errorf("the RBAC permissions of %s: %w", config.Impersonate.UserName, err)
	}
	return operates(review.Status.ResourceRules), nil
}

// operates holds for rules that let one follow a custom resource, and act. An exporter or a
// sidecar only follows.
func operates(rules []authorizationv1.ResourceRule) bool {
	allows := func(group func(string) bool, verbs ...string) bool {
		return slices.ContainsFunc(rules, func(rule authorizationv1.ResourceRule) bool {
			return slices.ContainsFunc(rule.APIGroups, group) &&
				slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb == "*" || slices.Contains(verbs, verb) })
		})
	}
	custom := func(group string) bool { return group == "*" || !builtIn(group) }
	// Anybody may create a review of their own access.
	stored := func(group string) bool { return group != "authorization.k8s.io" && group != "authentication.k8s.io" }
	return allows(custom, "list", "watch") && allows(stored, "create", "update", "patch")
}
