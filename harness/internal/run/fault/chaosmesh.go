package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// pauseGrace is how long a paused experiment has to report AllRecovered before
// it is deleted anyway. Chaos Mesh's finalizer then keeps it until it has.
const pauseGrace = 10 * time.Second

// handedOver is an experiment that Chaos Mesh runs.
type handedOver struct {
	client    dynamic.ResourceInterface
	ref       history.Ref
	recovered bool
}

// meshStatus is the part that all kinds of experiment share.
type meshStatus struct {
	Status v1alpha1.ChaosStatus `json:"status"`
}

func (f *fault) handOver(ctx context.Context, experiment v1alpha1.InnerObject, mapping *meta.RESTMapping) (recovery, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(experiment)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	object := &unstructured.Unstructured{Object: content}
	object.SetNamespace(f.Kube.NamespaceOf(mapping, object.GetNamespace()))
	if object.GetName() == "" && object.GetGenerateName() == "" {
		object.SetGenerateName("seatrial-")
	}
	if err := f.Kube.EnsureNamespace(ctx, cmp.Or(object.GetNamespace(), f.Kube.Namespace)); err != nil {
		return nil, err
	}
	h := &handedOver{client: f.Kube.Resource(mapping, object.GetNamespace())}
	err = kube.Retry(ctx, func() error {
		created, err := h.client.Create(ctx, object, metav1.CreateOptions{FieldManager: kube.Manager})
		if err == nil {
			h.ref = history.RefOf(created)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Chaos Mesh does not pause what happens only once.
	pause := false
	f.onHeal(func(ctx context.Context) error { return h.withdraw(ctx, pause) })

	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	var targets []string
	err = await(ctx, h.client, h.ref.Name, func(now *meshStatus) bool {
		if now == nil {
			return false
		}
		targets = now.targets()
		return now.injected()
	})
	if errors.Is(err, context.DeadlineExceeded) {
		f.missed(fmt.Sprintf("Chaos Mesh did not report AllInjected on %s within %s; it selected %s",
			h.ref, f.Timeout, count(len(targets), "target", "targets")))
		return h.awaitGone, nil
	} else if err != nil {
		return nil, err
	}
	pause = !experiment.IsOneShot()
	f.fired(strings.TrimSuffix(fmt.Sprintf("Chaos Mesh reports AllInjected on %s: %s", h.ref, strings.Join(targets, ", ")), ": "), h.ref)
	return h.awaitGone, nil
}

func (h *handedOver) withdraw(ctx context.Context, pause bool) error {
	if pause {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, v1alpha1.PauseAnnotationKey)
		grace, cancel := context.WithTimeout(ctx, pauseGrace)
		defer cancel()
		// Whatever fails here, the deletion still recovers.
		if _, err := h.client.Patch(grace, h.ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.Manager}); err == nil {
			_ = await(grace, h.client, h.ref.Name, func(now *meshStatus) bool {
				h.recovered = now != nil && now.has(v1alpha1.ConditionAllRecovered, corev1.ConditionTrue)
				return now == nil || h.recovered
			})
		}
	}
	return kube.Retry(ctx, func() error {
		if err := h.client.Delete(ctx, h.ref.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

func (h *handedOver) awaitGone(ctx context.Context) (string, error) {
	if err := await(ctx, h.client, h.ref.Name, func(now *meshStatus) bool { return now == nil }); err != nil {
		return "", fmt.Errorf("waiting for Chaos Mesh to release %s: %w", h.ref, err)
	}
	if h.recovered {
		return fmt.Sprintf("Chaos Mesh reported AllRecovered, and %s is deleted", h.ref), nil
	}
	return fmt.Sprintf("%s is deleted", h.ref), nil
}

// injected is not taken in by an experiment that has injected all of nothing.
func (m *meshStatus) injected() bool {
	return m.has(v1alpha1.ConditionAllInjected, corev1.ConditionTrue) && !m.has(v1alpha1.ConditionSelected, corev1.ConditionFalse)
}

func (m *meshStatus) has(condition v1alpha1.ChaosConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(m.Status.Conditions, func(c v1alpha1.ChaosCondition) bool { return c.Type == condition && c.Status == status })
}

func (m *meshStatus) targets() []string {
	var ids []string
	for _, record := range m.Status.Experiment.Records {
		ids = append(ids, record.Id)
	}
	return ids
}
