package install

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// monitoring are the kinds that only Prometheus reads, so that an operator
// runs the same without them.
var monitoring = []string{"ServiceMonitor", "PodMonitor", "PrometheusRule"}

// adapt makes an installer's objects fit for the run, in place, and returns
// those that are to be written.
func (r *release) adapt(ctx context.Context, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	objects, err := r.emulateCertManager(ctx, objects)
	if err != nil {
		return nil, err
	}
	var kept []*unstructured.Unstructured
	for _, obj := range objects {
		if kind := obj.GroupVersionKind(); kind.Group == "monitoring.coreos.com" && slices.Contains(monitoring, kind.Kind) {
			absent, err := r.set.lacks(ctx, kind.GroupKind(), objects)
			if err != nil {
				return nil, err
			}
			if absent {
				r.set.emulate(fmt.Sprintf("%s was left out: the cluster has no CRD for it", history.RefOf(obj)))
				continue
			}
		}
		if err := r.instrument(obj); err != nil {
			return nil, fmt.Errorf("%s: %w", history.RefOf(obj), err)
		}
		kept = append(kept, obj)
	}
	return kept, nil
}

// lacks reports whether neither the cluster nor a CRD among objects defines a kind.
func (s *Set) lacks(ctx context.Context, kind schema.GroupKind, objects []*unstructured.Unstructured) (bool, error) {
	if slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool {
		return kube.IsCRD(obj) && text(obj.Object, "spec", "group") == kind.Group && text(obj.Object, "spec", "names", "kind") == kind.Kind
	}) {
		return false, nil
	}
	err := kube.Retry(ctx, func() error {
		_, err := s.env.Kube.Mapping(kind.WithVersion(""))
		return err
	})
	if meta.IsNoMatchError(err) {
		return true, nil
	}
	return false, err
}
