package run

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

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
	timed, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	var written []history.Ref
	definesKinds := false
	for _, document := range documents {
		r.credentials.Learn(document.Object.Object) // a refusal may quote it
		stored, err := r.kube.Apply(timed, document.Object)
		if err != nil {
			return nil, rejected(history.RefOf(document.Object), fmt.Errorf("%s: %w", document.Pos, err))
		}
		written = append(written, history.RefOf(stored))
		definesKinds = definesKinds || kube.IsCRD(stored)
	}
	if definesKinds {
		return written, r.collector.catchUp(ctx)
	}
	return written, nil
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
