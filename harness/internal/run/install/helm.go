package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/chart"
)

// deployChart is helm upgrade --install --create-namespace, with the install's
// name as the release's.
func deployChart(ctx context.Context, r *release) error {
	loaded, err := chart.Load(*r.spec.Helm)
	if err != nil {
		return fmt.Errorf("chart %s: %w", r.spec.Helm.Chart, err)
	}
	config, err := r.helmConfig(ctx)
	if err != nil {
		return err
	}
	renderer := &postRenderer{adapt: func(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
		return r.adapt(ctx, objects)
	}}
	if _, err = config.Releases.Last(r.name); errors.Is(err, driver.ErrReleaseNotFound) {
		err = r.helmInstall(ctx, config, loaded, renderer)
	} else if err == nil {
		err = r.helmUpgrade(ctx, config, loaded, renderer)
	}
	if err != nil {
		return fmt.Errorf("helm: %w", err)
	}
	r.remove = r.helmUninstall
	if err := r.adoptChartCRDs(ctx, loaded); err != nil {
		return err
	}
	for _, obj := range slices.DeleteFunc(renderer.rendered, isHook) {
		mapping, err := r.set.env.Kube.Mapping(obj.GroupVersionKind())
		if err != nil {
			return err
		}
		obj.SetNamespace(r.set.env.Kube.NamespaceOf(mapping, cmp.Or(obj.GetNamespace(), r.spec.Namespace)))
		r.wrote(obj)
	}
	if r.previous != nil {
		r.commit = func(ctx context.Context) error { return r.awaitPodsGone(ctx, r.previous.workloads) }
	}
	return nil
}

func (r *release) helmInstall(ctx context.Context, config *action.Configuration, loaded *chartv2.Chart, renderer *postRenderer) error {
	err := kube.Retry(ctx, func() error {
		_, err := r.set.env.Kube.CoreV1().Namespaces().Get(ctx, r.spec.Namespace, metav1.GetOptions{})
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	install := action.NewInstall(config)
	// Helm makes it after looking for what belongs to others, so the chart may hold it too.
	install.CreateNamespace = err != nil
	install.ReleaseName, install.Namespace, install.PostRenderer = r.name, r.spec.Namespace, renderer
	install.ServerSideApply = r.helmAppliesServerSide()
	install.TakeOwnership, install.ForceConflicts = r.takeOver, r.takeOver && install.ServerSideApply
	install.WaitStrategy, install.WaitOptions, install.Timeout = helmWait(ctx)
	_, err = install.RunWithContext(ctx, loaded, r.spec.Helm.Values)
	return err
}

func (r *release) helmUpgrade(ctx context.Context, config *action.Configuration, loaded *chartv2.Chart, renderer *postRenderer) error {
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.PostRenderer = r.spec.Namespace, renderer
	upgrade.TakeOwnership, upgrade.ForceConflicts = r.takeOver, r.takeOver && r.helmAppliesServerSide()
	upgrade.WaitStrategy, upgrade.WaitOptions, upgrade.Timeout = helmWait(ctx)
	_, err := upgrade.RunWithContext(ctx, r.name, loaded, r.spec.Helm.Values)
	return err
}

// helmAppliesServerSide is false on a cluster that drops unknown fields from any other write.
// Charts count on that for CRDs with newer rules, as Helm 3 applied them client-side.
func (r *release) helmAppliesServerSide() bool { return r.set.env.Kube.ValidatesFields() }

func (r *release) helmUninstall(ctx context.Context) error {
	config, err := r.helmConfig(ctx)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.DeletionPropagation = "background"
	uninstall.WaitStrategy, uninstall.WaitOptions, uninstall.Timeout = helmWait(ctx)
	if _, err := uninstall.Run(r.name); err != nil {
		return fmt.Errorf("helm: %w", err)
	}
	return nil
}

// helmWait has Helm wait for hooks alone, and no longer than ctx lasts.
func helmWait(ctx context.Context) (helmkube.WaitStrategy, []helmkube.WaitOption, time.Duration) {
	timeout := scenario.DefaultTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = time.Until(deadline)
	}
	return helmkube.HookOnlyStrategy, []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}, timeout
}

// adoptChartCRDs counts the chart's crds folder, which no post-renderer sees,
// among the release's objects.
func (r *release) adoptChartCRDs(ctx context.Context, loaded *chartv2.Chart) error {
	for _, file := range loaded.CRDObjects() {
		crds, err := parseObjects(bytes.NewReader(file.File.Data))
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, crd := range crds {
			live, _, err := r.set.live(ctx, crd)
			if err == nil && live != nil && r.injectCA(live) {
				live, err = r.set.env.Kube.Replace(ctx, live, "cainjector")
			}
			if err != nil {
				return err
			}
			if live != nil { // an upgrade does not install new ones
				r.wrote(live)
			}
		}
	}
	return nil
}

func isHook(obj *unstructured.Unstructured) bool {
	return obj.GetAnnotations()[helmrelease.HookAnnotation] != ""
}
