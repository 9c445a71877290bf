package run

import (
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// overlay patches the objects of an apply, in place, as the step's key with says.
func overlay(with *scenario.Overlay, documents []manifest.Document) error {
	if with == nil {
		return nil
	}
	patched := 0
	for _, document := range documents {
		if ref := history.RefOf(document.Object); with.Object == "" || strings.EqualFold(with.Object, ref.String()) {
			if err := patchObject(document.Object, &scenario.Patch{Merge: with.Merge, JSON: with.JSON}); err != nil {
				return fmt.Errorf("with: %s: %w", ref, err)
			}
			patched++
		}
	}
	if patched == 0 {
		return fmt.Errorf("with: the step applies no %s", with.Object)
	}
	return nil
}

func patchObject(object *unstructured.Unstructured, patch *scenario.Patch) error {
	patchType, body, err := encodePatch(patch)
	if err != nil {
		return err
	}
	text, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	if patchType == types.MergePatchType {
		text, err = jsonpatch.MergePatch(text, body)
	} else if operations, invalid := jsonpatch.DecodePatch(body); invalid != nil {
		return invalid
	} else {
		text, err = operations.Apply(text)
	}
	if err != nil {
		return err
	}
	return object.UnmarshalJSON(text)
}
