package fault

import (
	"context"
	"fmt"
	"strconv"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func (r *rig) parse(text string, into any) {
	require.NoError(r, yaml.UnmarshalStrict([]byte(text), into))
}

func (r *rig) experiment(kind, spec string) scenario.Fault {
	var object scenario.Object
	r.parse("{apiVersion: chaos-mesh.org/v1alpha1, kind: "+kind+", metadata: {name: x}, spec: {"+spec+"}}", &object)
	return scenario.Fault{Name: "f", Chaos: &scenario.Apply{Inline: object}}
}

func namesOf(pods []*corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}

func selectorsPickAsChaosMeshDoes(r *rig) {
	r.runPods("db", "db-0", "db-1", "db-2")
	r.runPods("web", "web")
	pick := func(name, text string) []string {
		var selector v1alpha1.PodSelector
		r.parse(text, &selector)
		pods, err := newFault(r.Set, kind{}, scenario.Fault{Name: name}, scenario.Pos{}).selectPods(r.Context(), selector)
		require.NoError(r, err)
		return namesOf(pods)
	}
	all := []string{"db-0", "db-1", "db-2", "web"}
	for selector, want := range map[string][]string{
		"":                           all,
		"namespaces: [default]":      nil,
		"labelSelectors: {app: web}": {"web"},
		"expressionSelectors: [{key: app, operator: NotIn, values: [db]}]":       {"web"},
		"annotationSelectors: {name: db-1}":                                      {"db-1"},
		"fieldSelectors: {metadata.name: db-2}":                                  {"db-2"},
		"podPhaseSelectors: [Pending]":                                           nil,
		"podPhaseSelectors: ['!Pending']":                                        all,
		"podPhaseSelectors: [Running, '!Running']":                               nil,
		"nodes: [absent]":                                                        nil,
		"nodeSelectors: {absent: node}":                                          nil,
		"nodeSelectors: {kubernetes.io/os: linux}":                               all,
		"labelSelectors: {app: web}, pods: {" + r.namespace() + ": [db-0, no1]}": {"db-0"},
	} {
		assert.Equal(r, want, pick("f", "{mode: all, selector: {"+selector+"}}"), selector)
	}
	for mode, want := range map[string]int{"one": 1, "fixed, value: '3'": 3, "fixed, value: '9'": 4, "fixed-percent, value: '70'": 3, "fixed-percent, value: '1'": 1} {
		assert.Len(r, pick("f", "{mode: "+mode+"}"), want, mode)
	}
	picked := map[string]bool{}
	for i := range 8 {
		name := strconv.Itoa(i)
		one := pick(name, "{mode: one}")
		assert.Equal(r, one, pick(name, "{mode: one}"), "a replay picks the same")
		picked[one[0]] = true
		assert.LessOrEqual(r, len(pick(name, "{mode: random-max-percent, value: '50'}")), 2)
	}
	assert.Greater(r, len(picked), 1)
}

func podIsKilled(r *rig) {
	kill := r.experiment("PodChaos", "action: pod-kill, mode: all, selector: {labelSelectors: {app: db}}")
	r.start(kill)
	r.heal(false)
	assert.Empty(r, r.Emulated())

	r.runPods("db", "db-0")
	r.start(kill)
	assert.Empty(r, r.pod("db-0").UID)
	r.heal(true)
	assert.Equal(r, []string{"Chaos Mesh: the harness carried out PodChaos pod-kill"}, r.Emulated())
}

func chaosWithNoTimeNeverStarts(r *rig) {
	r.runPods("db", "db-0")
	r.start(r.experiment("PodChaos", "action: pod-failure, duration: 0s, mode: all, selector: {}"))
	assert.Contains(r, r.heal(false).Proof[0], "its duration is over")

	paused := r.experiment("PodChaos", "action: pod-failure, mode: all, selector: {}")
	paused.Chaos.Inline["metadata"] = map[string]any{"annotations": map[string]any{v1alpha1.PauseAnnotationKey: "true"}}
	r.start(paused)
	assert.Contains(r, r.heal(false).Proof[0], "it is paused")

	r.start(r.experiment("PodChaos", "action: pod-kill, duration: 0s, mode: all, selector: {}"))
	r.heal(true)
}

func containerIsKilled(r *rig) {
	r.runPods("db", "db-0")
	r.start(r.experiment("PodChaos", "action: container-kill, containerNames: [other], mode: all, selector: {}"))
	r.heal(false)
	r.start(r.experiment("PodChaos", "action: container-kill, containerNames: [main], mode: all, selector: {}"))
	r.heal(true)
	r.eventually(func() bool { return restarts(r.pod("db-0")) == 1 }, "the container restarts")
}

func podFails(r *rig) {
	r.createPod(&corev1.Pod{ObjectMeta: named("db-0"), Spec: corev1.PodSpec{InitContainers: []corev1.Container{
		{Name: "sidecar", Image: "example.com/db:1", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
	}}})
	r.eventually(func() bool { return runs(r.pod("db-0")) }, "it runs")
	before := r.pod("db-0")
	r.start(r.experiment("PodChaos", "action: pod-failure, duration: 500ms, mode: one, selector: {}"))
	r.eventually(func() bool { return r.latest().Healed && runs(r.pod("db-0")) }, "it ends after its duration")
	after := r.pod("db-0")
	assert.Equal(r, before.UID, after.UID)
	assert.Equal(r, before.Spec, after.Spec)
	assert.Positive(r, after.Status.ContainerStatuses[0].RestartCount)
	assert.Positive(r, after.Status.InitContainerStatuses[0].RestartCount, "a sidecar fails too")
}

// wiretap is a cluster that notes which links are down.
type wiretap struct {
	cluster.Cluster
	down []string
}

func (w *wiretap) Drop(_ context.Context, link cluster.Link) (cluster.Undo, error) {
	w.down = append(w.down, fmt.Sprint(namesOf(link.From), namesOf(link.To), link.Percent))
	return func(context.Context) error {
		w.down = w.down[1:]
		return nil
	}, nil
}

func packetsAreDropped(r *rig) {
	r.runPods("a", "a")
	r.runPods("b", "b")
	network := &wiretap{Cluster: r.env.Cluster}
	r.env.Cluster = network
	const target = "target: {mode: all, selector: {labelSelectors: {app: b}}}"
	for spec, want := range map[string][]string{
		"action: netem, loss: {loss: '10'}":                             {"[a] [] 10"},
		"action: partition":                                             {"[a] [] 100"},
		"action: partition, direction: from, " + target:                 {"[b] [a] 100"},
		"action: loss, loss: {loss: '2.5'}, direction: both, " + target: {"[a] [b] 2.5", "[b] [a] 2.5"},
	} {
		r.start(r.experiment("NetworkChaos", spec+", mode: all, selector: {labelSelectors: {app: a}}"))
		assert.Equal(r, want, network.down, spec)
		r.heal(true)
		assert.Empty(r, network.down)
	}
	for spec, want := range map[string][]string{
		"selector: {}, target: {mode: all, selector: {}}":                         {"[a b] [a b] 50"},
		"selector: {}, " + target:                                                 {"[a b] [b] 50", "[b] [a] 50"},
		"selector: {labelSelectors: {app: b}}, target: {mode: all, selector: {}}": {"[b] [a b] 50", "[a] [b] 50"},
	} {
		r.start(r.experiment("NetworkChaos", "action: loss, loss: {loss: '50'}, direction: both, mode: all, "+spec))
		assert.Equal(r, want, network.down, "no packet meets the loss twice")
		r.heal(true)
	}
	r.start(r.experiment("NetworkChaos", "action: partition, mode: all, selector: {}, target: {mode: all, selector: {labelSelectors: {app: c}}}"))
	assert.Empty(r, network.down, "a target of no pods is not everywhere")
	r.heal(false)
}

func otherChaosIsUnsupported(r *rig) {
	for spec, kind := range map[string]string{
		"action: delay, delay: {latency: 1s}, mode: all, selector: {}":                   "NetworkChaos",
		"action: loss, loss: {loss: '5'}, delay: {latency: 1s}, mode: all, selector: {}": "NetworkChaos",
		"timeOffset: 1h, mode: all, selector: {}":                                        "TimeChaos",
	} {
		assert.ErrorAs(r, r.Start(r.Context(), r.experiment(kind, spec), scenario.Pos{}), new(*cluster.UnsupportedError), spec)
	}
}
