package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/blang/semver/v4"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// bundleKinds are those that OLM accepts beside the ClusterServiceVersion.
var bundleKinds = []string{
	"ClusterRole", "ClusterRoleBinding", "ConfigMap", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin",
	"ConsoleQuickStart", "ConsoleYAMLSample", "CustomResourceDefinition", "NetworkPolicy", "PodDisruptionBudget",
	"PodMonitor", "PriorityClass", "PrometheusRule", "Role", "RoleBinding", "Secret", "Service", "ServiceAccount",
	"ServiceMonitor", "VerticalPodAutoscaler",
}

// bundle is an OLM bundle in the registry+v1 format.
type bundle struct {
	csv *operatorsv1alpha1.ClusterServiceVersion
	// source is the CSV as its file has it.
	source *unstructured.Unstructured
	others []*unstructured.Unstructured
}

// deployBundle hands a bundle to the cluster's OLM, or else does OLM's work itself.
func deployBundle(ctx context.Context, r *release) (err error) {
	if r.bundle, err = readBundle(r.spec.OLM.Bundle, r.set.env.reader()); err != nil {
		return err
	}
	if r.previous != nil {
		if err := r.bundle.follows(r.previous.bundle); err != nil {
			return err
		}
	}
	if r.knownCRDs.Has(installPlans.GroupResource().String()) {
		return r.handToOLM(ctx)
	}
	return r.emulateOLM(ctx)
}

// readBundle takes a bundle's folder, or its manifests folder.
func readBundle(dir string, reader manifest.Reader) (*bundle, error) {
	if info, err := os.Stat(filepath.Join(dir, "manifests")); err == nil && info.IsDir() {
		dir = filepath.Join(dir, "manifests")
	}
	documents, err := reader.Read(dir)
	if err != nil {
		return nil, err
	}
	b := &bundle{}
	for _, document := range documents {
		switch obj := document.Object; {
		case slices.Contains(bundleKinds, obj.GetKind()):
			b.others = append(b.others, obj)
		case obj.GetKind() != operatorsv1alpha1.ClusterServiceVersionKind:
			return nil, fmt.Errorf("%s: %s: OLM accepts no %s in a bundle", document.Pos, history.RefOf(obj), obj.GetKind())
		case b.csv != nil:
			return nil, fmt.Errorf("%s: a bundle has one ClusterServiceVersion, and this is the second", document.Pos)
		default:
			b.source = obj
			if b.csv, err = decode[operatorsv1alpha1.ClusterServiceVersion](obj.Object); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", document.Pos, history.RefOf(obj), err)
			}
		}
	}
	if b.csv == nil {
		return nil, fmt.Errorf("%s holds no ClusterServiceVersion", dir)
	}
	return b, nil
}

// follows returns an error unless OLM would upgrade from old to b.
func (b *bundle) follows(old *bundle) error {
	spec, name := b.csv.Spec, old.csv.Name
	if b.csv.Name == name || spec.Replaces == name || slices.Contains(spec.Skips, name) {
		return nil
	}
	skipped, ranged := b.csv.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey]
	// A bundle that names no predecessor leaves that to its catalog, which goes by version.
	if spec.Replaces == "" && len(spec.Skips) == 0 && !ranged && spec.Version.GT(old.csv.Spec.Version.Version) {
		return nil
	}
	if ranged {
		covers, err := semver.ParseRange(skipped)
		if err != nil {
			return fmt.Errorf("olm.skipRange of %s: %w", b.csv.Name, err)
		}
		if covers(old.csv.Spec.Version.Version) {
			return nil
		}
	}
	return fmt.Errorf("OLM would not upgrade %s to %s, which has it in none of spec.replaces, spec.skips and olm.skipRange", name, b.csv.Name)
}

// target picks the widest install mode, and returns the namespace that the
// operator is to watch: "" means all.
func (b *bundle) target(own, run string) (string, error) {
	modes, err := operatorsv1alpha1.NewInstallModeSet(b.csv.Spec.InstallModes)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", b.csv.Name, err)
	case modes[operatorsv1alpha1.InstallModeTypeAllNamespaces]:
		return "", nil
	case own != run && modes[operatorsv1alpha1.InstallModeTypeSingleNamespace]:
		return run, nil
	case modes[operatorsv1alpha1.InstallModeTypeOwnNamespace]:
		return own, nil
	}
	return "", fmt.Errorf("%s supports neither AllNamespaces nor OwnNamespace; for SingleNamespace, install it in another namespace than the run's", b.csv.Name)
}
