package kubelet

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/util/fieldpath"
	"k8s.io/kubectl/pkg/util/resource"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// usualPath is what a container runtime gives an image that sets none.
const usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// environment is a container's variables.
type environment struct {
	// own are those that $(NAME) can refer to; they override the image's.
	own, image map[string]string
}

var variable = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

func (e environment) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := e.own[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (e environment) expandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = e.expand(text)
	}
	return expanded
}

func (e environment) list() []string {
	all := maps.Clone(e.image)
	maps.Copy(all, e.own)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, name+"="+all[name])
	}
	return list
}

func (p *pod) environment(ctx context.Context, c *corev1.Container, image cluster.Image) (environment, error) {
	env := environment{
		own:   map[string]string{},
		image: map[string]string{"PATH": binDir + ":" + os.Getenv("PATH"), "HOME": "/root", "HOSTNAME": p.hostname()},
	}
	if image.Unpacked != nil {
		env.image["PATH"] = usualPath
	} else if len(image.Files) > 0 {
		env.image["PATH"] += ":" + usualPath
	}
	maps.Copy(env.image, image.Env)
	if image.HasProgram() {
		p.linkServices(env.own)
	}
	for _, from := range c.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = optional(ref.Optional)(p.secret(ctx, ref.Name))
		} else if ref := from.ConfigMapRef; ref != nil {
			data, err = optional(ref.Optional)(p.configMap(ctx, ref.Name))
		}
		if err != nil {
			return env, err
		}
		for key, value := range data {
			env.own[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.Env {
		value, found := env.expand(variable.Value), true
		if variable.ValueFrom != nil {
			var err error
			if value, found, err = p.valueFrom(ctx, c, variable.ValueFrom); err != nil {
				return env, err
			}
		}
		if found {
			env.own[variable.Name] = value
		}
	}
	return env, nil
}

// optional lets the result of a read pass as empty, if the object may be missing.
func optional(allowed *bool) func(map[string][]byte, error) (map[string][]byte, error) {
	return func(data map[string][]byte, err error) (map[string][]byte, error) {
		if ptr.Deref(allowed, false) && apierrors.IsNotFound(err) {
			return nil, nil
		}
		return data, err
	}
}

func (p *pod) valueFrom(ctx context.Context, c *corev1.Container, from *corev1.EnvVarSource) (value string, found bool, err error) {
	pick := func(kind, name, key string, mayLack *bool, read func(context.Context, string) (map[string][]byte, error)) (string, bool, error) {
		data, err := optional(mayLack)(read(ctx, name))
		value, found := data[key]
		if err == nil && !found && !ptr.Deref(mayLack, false) {
			err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, p.object.Namespace, name)
		}
		return string(value), found, err
	}
	switch {
	case from.SecretKeyRef != nil:
		return pick(kindSecret, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional, p.secret)
	case from.ConfigMapKeyRef != nil:
		return pick(kindConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional, p.configMap)
	case from.FieldRef != nil:
		value, err = p.field(from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		value, err = p.resource(from.ResourceFieldRef, c.Name)
	default:
		return "", false, nil
	}
	return value, true, err
}

func (p *pod) field(path string) (string, error) {
	switch path {
	case "spec.nodeName":
		return p.node.name, nil
	case "spec.serviceAccountName":
		return p.object.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return p.node.address.String(), nil
	case "status.podIP", "status.podIPs":
		return p.address, nil
	}
	return fieldpath.ExtractFieldPathAsString(p.object, path)
}

// resource gives the node's capacity for a limit that is not set.
func (p *pod) resource(selector *corev1.ResourceFieldSelector, name string) (string, error) {
	if selector.ContainerName != "" {
		name = selector.ContainerName
	}
	for _, c := range slices.Concat(p.object.Spec.InitContainers, p.object.Spec.Containers) {
		if c.Name == name {
			limits := maps.Clone(capacity)
			maps.Copy(limits, c.Resources.Limits)
			c.Resources.Limits = limits
			return resource.ExtractContainerResourceValue(selector, &c)
		}
	}
	return "", fmt.Errorf("container %s not found", name)
}

// linkServices sets the variables that describe the API's Service and, unless
// the pod declines, those of its namespace.
func (p *pod) linkServices(env map[string]string) {
	link := func(name, address string, ports []corev1.ServicePort) {
		variable := strings.NewReplacer("-", "_")
		name = strings.ToUpper(variable.Replace(name))
		env[name+"_SERVICE_HOST"] = address
		for _, port := range slices.Backward(ports) { // the first has the last word
			number, protocol := strconv.Itoa(int(port.Port)), strings.ToLower(string(port.Protocol))
			url, prefix := protocol+"://"+address+":"+number, name+"_PORT_"+number+"_"+string(port.Protocol)
			env[name+"_SERVICE_PORT"], env[name+"_PORT"], env[prefix] = number, url, url
			env[prefix+"_PROTO"], env[prefix+"_PORT"], env[prefix+"_ADDR"] = protocol, number, address
			if port.Name != "" {
				env[name+"_SERVICE_PORT_"+strings.ToUpper(variable.Replace(port.Name))] = number
			}
		}
	}
	link("kubernetes", p.Network.Services.Addr().Next().String(), []corev1.ServicePort{{Name: "https", Port: 443, Protocol: corev1.ProtocolTCP}})
	if !ptr.Deref(p.object.Spec.EnableServiceLinks, true) {
		return
	}
	services, _ := p.services.Services(p.object.Namespace).List(labels.Everything()) // a cache cannot fail
	for _, service := range services {
		if address := service.Spec.ClusterIP; address != "" && address != corev1.ClusterIPNone {
			link(service.Name, address, service.Spec.Ports)
		}
	}
}
