package existing

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// confinementMark comes first among the namespaces of a confined webhook. None has that name.
const confinementMark = "confined.by.seatrial"

// confinement keeps the admission webhooks that a scenario installs to the
// namespaces that its run writes in. One that is broken, or being crashed, would
// refuse or change other people's objects.
type confinement struct {
	ledger *ledger

	mu         sync.Mutex
	namespaces []string
}

func isWebhooks(resource schema.GroupVersionResource) bool {
	return resource.Group == admissionv1.GroupName &&
		(resource.Resource == "mutatingwebhookconfigurations" || resource.Resource == "validatingwebhookconfigurations")
}

// confine returns the body of a write to a webhook configuration, confined.
func (c *confinement) confine(body []byte) []byte {
	var configuration map[string]any
	if json.Unmarshal(body, &configuration) != nil {
		return body // a JSON patch
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.narrow(configuration) {
		return body
	}
	confined, _ := json.Marshal(configuration)
	return confined
}

// admit widens the run's webhooks to a namespace, before the run first writes there.
func (c *confinement) admit(ctx context.Context, namespace string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if namespace == "" || slices.Contains(c.namespaces, namespace) {
		return nil
	}
	c.namespaces = append(c.namespaces, namespace)
	for _, o := range c.ledger.read().Created {
		if !isWebhooks(o.Resource) {
			continue
		}
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			live, err := c.ledger.get(ctx, o)
			if live != nil && c.narrow(live.Object) {
				_, err = c.ledger.resource(o).Update(ctx, live, metav1.UpdateOptions{FieldManager: kube.Manager})
			}
			return err
		}); err != nil {
			c.namespaces = c.namespaces[:len(c.namespaces)-1]
			return err
		}
	}
	return nil
}

// narrow reports whether a configuration has a webhook to confine. The caller holds c.mu.
func (c *confinement) narrow(configuration map[string]any) (narrowed bool) {
	webhooks, _ := configuration["webhooks"].([]any)
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		var typed admissionv1.ValidatingWebhook
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed) != nil || !slices.ContainsFunc(typed.Rules, c.reachesOthers) {
			continue
		}
		selector := cmp.Or(typed.NamespaceSelector, &metav1.LabelSelector{})
		selector.MatchExpressions = append(
			slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return slices.Contains(r.Values, confinementMark) }),
			metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: append([]string{confinementMark}, c.namespaces...)})
		fields["namespaceSelector"], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(selector)
		narrowed = true
	}
	return narrowed
}

// reachesOthers reports whether a rule names a kind that the run has not defined.
func (c *confinement) reachesOthers(rule admissionv1.RuleWithOperations) bool {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			if resource, _, _ = strings.Cut(resource, "/"); !c.ledger.defines(schema.GroupResource{Group: group, Resource: resource}) {
				return true
			}
		}
	}
	return false
}
