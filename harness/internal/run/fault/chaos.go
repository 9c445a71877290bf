package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario/chaos"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// Chaos hands an experiment to Chaos Mesh if the cluster serves its kind, and
// otherwise carries it out in Chaos Mesh's place.
func (f *fault) Chaos(ctx context.Context) (recovery, error) {
	object, err := chaos.Read(*f.spec.Chaos, f.pos, manifest.Reader{Vars: f.Vars, Offline: f.Offline})
	if err != nil {
		return nil, err
	}
	gvk := object.GetObjectKind().GroupVersionKind()
	experiment, ok := object.(v1alpha1.InnerObject)
	if !ok {
		return nil, &cluster.UnsupportedError{Reason: gvk.Kind + " is no single experiment, so nothing would show that it fired and healed"}
	}
	if why := neverStarts(experiment); why != "" {
		f.missed(why)
		return nil, nil
	}
	var mapping *meta.RESTMapping
	err = kube.Retry(ctx, func() (err error) {
		mapping, err = f.Kube.Mapping(gvk)
		return err
	})
	var recovered recovery
	switch {
	case err == nil:
		recovered, err = f.handOver(ctx, experiment, mapping)
	case meta.IsNoMatchError(err):
		recovered, err = f.standIn(ctx, experiment)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", gvk.Kind, err)
	}
	if experiment.IsOneShot() {
		f.end()
	}
	f.endAfter(durationOf(experiment))
	return recovered, nil
}

// neverStarts says why Chaos Mesh would not inject an experiment at all, or is "".
// What happens only once goes by neither a duration nor a pause.
func neverStarts(experiment v1alpha1.InnerObject) string {
	switch over, _, _ := experiment.DurationExceeded(experiment.GetCreationTimestamp().Add(time.Nanosecond)); {
	case experiment.IsOneShot():
		return ""
	case over:
		return "its duration is over before it begins; leave that out for a fault that lasts until it is healed"
	case experiment.IsPaused():
		return "it is paused by the annotation " + v1alpha1.PauseAnnotationKey
	}
	return ""
}

// durationOf is spec.duration, or zero. The API tells it only as the time left.
func durationOf(experiment v1alpha1.InnerObject) time.Duration {
	_, left, _ := experiment.DurationExceeded(experiment.GetCreationTimestamp().Time)
	return left
}

func (f *fault) standIn(ctx context.Context, experiment v1alpha1.InnerObject) (recovery, error) {
	if remote, ok := experiment.(v1alpha1.RemoteObject); ok && remote.GetRemoteCluster() != "" {
		return nil, needsChaosMesh("remoteCluster")
	}
	switch experiment := experiment.(type) {
	case *v1alpha1.PodChaos:
		return f.podChaos(ctx, experiment.Spec)
	case *v1alpha1.NetworkChaos:
		return f.networkChaos(ctx, experiment.Spec)
	default:
		return nil, needsChaosMesh("this kind")
	}
}

func (f *fault) standsInFor(kind, action string) {
	f.set.emulate(fmt.Sprintf("Chaos Mesh: the harness carried out %s %s", kind, action))
}

func needsChaosMesh(what string) error {
	return &cluster.UnsupportedError{Reason: what + " needs Chaos Mesh in the cluster; without it there are PodChaos, and NetworkChaos partition and loss between pods"}
}
