package install

import (
	"maps"
	"net"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// templatePaths say where each kind of workload keeps its pod template.
var templatePaths = map[schema.GroupKind][]string{
	{Kind: "Pod"}:                        {},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template"},
}

// podTemplate returns the template of a workload, and nil for any other object.
func podTemplate(obj *unstructured.Unstructured) map[string]any {
	path, ok := templatePaths[obj.GroupVersionKind().GroupKind()]
	if !ok {
		return nil
	}
	return mapAt(obj.Object, path...)
}

// runsOperator reports whether obj's pods are instances of the operator. Pods
// that are meant to end, such as a hook's, are the installer's tools instead.
func runsOperator(obj *unstructured.Unstructured) bool {
	template := podTemplate(obj)
	policy := text(template, "spec", "restartPolicy")
	return template != nil && (policy == "" || policy == "Always") && !isHook(obj)
}

// instrument gives a workload's containers the install's env. If they are the
// operator's, it also labels their pods and routes their requests.
func (r *release) instrument(obj *unstructured.Unstructured) error {
	template := podTemplate(obj)
	if template == nil || r.installer.origin != cluster.FromPods {
		return nil
	}
	env := merged(r.spec.Env)
	if runsOperator(obj) {
		ensure(ensure(template, "metadata"), "labels")[kube.OperatorLabel] = r.name
		if r.route != nil {
			host, port, err := net.SplitHostPort(r.route.Addr)
			if err != nil {
				return err
			}
			env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"] = host, port
		}
	}
	for _, container := range slices.Concat(mapsAt(template, "spec", "initContainers"), mapsAt(template, "spec", "containers")) {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			setEnv(container, name, env[name])
		}
		// Never expects an image that was loaded onto the nodes. The scenario's get there by a pull.
		if _, listed := r.set.env.Images.Find(text(container, "image")); listed && container["imagePullPolicy"] == "Never" {
			container["imagePullPolicy"] = "IfNotPresent"
		}
	}
	return nil
}

// setEnv keeps a variable in its place, since later ones may refer to it.
func setEnv(container map[string]any, name, value string) {
	found := false
	for _, variable := range mapsAt(container, "env") {
		if variable["name"] == name {
			delete(variable, "valueFrom")
			variable["value"], found = value, true
		}
	}
	if !found {
		env, _ := container["env"].([]any)
		container["env"] = append(env, map[string]any{"name": name, "value": value})
	}
}

// merged returns a new map in which later maps win.
func merged(all ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, m := range all {
		maps.Copy(result, m)
	}
	return result
}
