package run

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

func (r *run) Apply(ctx context.Context, s step) ([]history.Ref, error) {
	documents, err := manifest.Reader{Vars: r.scenario.Vars, Offline: r.runner.Offline}.Of(*s.Apply, s.Pos)
	if err != nil {
		return nil, err
	}
	if err := overlay(s.With, documents); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Pos, err)
	}
	var written []history.Ref
	definesKinds := false
	for _, document := range documents {
		r.credentials.Learn(document.Object.Object) // a refusal may quote it
		stored, err := r.applyOne(ctx, s, document)
		if err != nil {
			return nil, err
		}
		written = append(written, history.RefOf(stored))
		definesKinds = definesKinds || kube.IsCRD(stored)
	}
	if definesKinds {
		return written, r.collector.catchUp(ctx)
	}
	return written, nil
}

// applyOne gives each object all of timeout, however many the step has.
func (r *run) applyOne(ctx context.Context, s step, document manifest.Document) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	if kind := document.Object.GroupVersionKind(); r.collector.isYoung(kind.GroupKind()) && !r.runner.Backend.Traits().Shared {
		r.kube.Age(ctx, kind)
	}
	stored, err := r.kube.Apply(ctx, document.Object)
	switch {
	case err == nil:
		r.recordBirth(stored)
		return stored, nil
	case unanswered(ctx, err) && !r.apiServerFaulted():
		return nil, tooSlow(s, err)
	}
	return nil, rejected(history.RefOf(document.Object), fmt.Errorf("%s: %w", document.Pos, err))
}

// recordBirth records a new custom resource whose kind is not watched yet. The
// watch would first show it as its operator has left it.
func (r *run) recordBirth(stored *unstructured.Unstructured) {
	kind := stored.GroupVersionKind()
	if stored.GetGeneration() != 1 || scheme.Scheme.IsGroupRegistered(kind.Group) || kube.IsCRD(stored) || len(r.observer.Behind()) == 0 {
		return
	}
	if mapping, err := r.kube.Mapping(kind); err == nil {
		born := stored.DeepCopy()
		born.SetManagedFields(nil)
		r.annotated.Record(history.Record{Change: &history.Change{Type: history.Added, Resource: mapping.Resource.Resource, Manager: kube.Manager, Object: born}})
	}
}

func (r *run) Patch(ctx context.Context, s step) ([]history.Ref, error) {
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	selected, items, err := r.list(ctx, s.Patch.Selection)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		message := fmt.Sprintf("there is no %s to patch", describeSelection(s.Patch.Selection))
		return nil, &failure{reason: "NotFound", message: message, objects: []history.Ref{selected.ref}}
	}
	patchType, body, err := encodePatch(s.Patch)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Pos, err)
	}
	options := metav1.PatchOptions{FieldManager: kube.Manager, FieldValidation: metav1.FieldValidationStrict}
	var written []history.Ref
	for _, item := range items {
		ref := history.RefOf(&item)
		if err := kube.Retry(ctx, func() error {
			_, err := selected.client.Patch(ctx, ref.Name, patchType, body, options)
			return err
		}); err != nil {
			return nil, rejected(ref, fmt.Errorf("%s: %w", ref, err))
		}
		written = append(written, ref)
	}
	return written, nil
}

func encodePatch(patch *scenario.Patch) (types.PatchType, []byte, error) {
	if patch.JSON != nil {
		body, err := json.Marshal(patch.JSON)
		return types.JSONPatchType, body, err
	}
	body, err := json.Marshal(patch.Merge)
	return types.MergePatchType, body, err
}

// rejected is the failure of a write that the cluster refused.
func rejected(object history.Ref, err error) error {
	if unsupported(err) {
		return err
	}
	reason := string(apierrors.ReasonForError(err))
	if reason == "" {
		reason = "Rejected"
	}
	return &failure{reason: reason, message: err.Error(), objects: []history.Ref{object}}
}
