package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// deployManifests is kubectl apply, which prunes nothing, and its undoing is
// kubectl delete of the latest files.
func deployManifests(ctx context.Context, r *release) error {
	var objects []*unstructured.Unstructured
	places := map[*unstructured.Unstructured]scenario.Pos{}
	for _, path := range r.spec.Manifests {
		documents, err := r.set.env.Manifests.Read(r.set.env.reader(), path)
		if err != nil {
			return err
		}
		for _, document := range documents {
			objects = append(objects, document.Object)
			places[document.Object] = document.Pos
		}
	}
	objects, err := r.adapt(ctx, objects)
	if err != nil {
		return err
	}
	sortForInstall(objects)
	for _, obj := range objects {
		if has := r.set.env.HasCRD; has != nil && kube.IsCRD(obj) && has(obj.GetName()) {
			obj.SetNamespace("")
			r.wrote(obj)
			continue
		}
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), r.spec.Namespace))
		stored, err := r.set.env.Kube.Apply(ctx, obj)
		if err != nil {
			return fmt.Errorf("%s: %w", places[obj], err)
		}
		r.wrote(stored)
	}
	r.remove = r.deleteManifests
	return nil
}

// deleteManifests deletes the CRDs first, while the operator can still finalize
// their objects. The run needs its own namespace to the end.
func (r *release) deleteManifests(ctx context.Context) error {
	var crds, rest []*unstructured.Unstructured
	for _, obj := range slices.Backward(r.objects) {
		switch ref := history.RefOf(obj); {
		case kube.IsCRD(obj):
			crds = append(crds, obj)
		case ref != history.Ref{Kind: "Namespace", Name: r.set.env.Kube.Namespace}:
			rest = append(rest, obj)
		}
	}
	if err := r.set.delete(ctx, crds); err != nil {
		return err
	}
	return r.set.delete(ctx, rest)
}

// sortForInstall puts what others need first, in Helm's order, and custom
// resources last, so that the order of the files does not matter.
func sortForInstall(objects []*unstructured.Unstructured) {
	rank := func(obj *unstructured.Unstructured) int {
		if i := slices.Index(releaseutil.InstallOrder, obj.GetKind()); i >= 0 && builtIn(obj.GroupVersionKind().Group) {
			return i
		}
		return len(releaseutil.InstallOrder)
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return rank(a) - rank(b) })
}

// builtIn tells Kubernetes' own Role or NetworkPolicy from a custom kind of that name.
func builtIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
}
