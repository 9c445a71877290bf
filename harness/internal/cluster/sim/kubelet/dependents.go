package kubelet

import (
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
	kindPVC       = "PersistentVolumeClaim"
)

type dependency struct{ kind, namespace, name string }

// dependents wakes a pod when an object that it has asked for comes or changes.
type dependents struct {
	mu   sync.Mutex
	pods map[dependency]map[*pod]bool
	of   map[*pod][]dependency
}

func (d *dependents) watch(kind string, informer cache.SharedInformer) error {
	changed := func(object any) {
		meta := object.(metav1.Object)
		d.mu.Lock()
		defer d.mu.Unlock()
		for p := range d.pods[dependency{kind, meta.GetNamespace(), meta.GetName()}] {
			p.poke()
		}
	}
	d.pods, d.of = map[dependency]map[*pod]bool{}, map[*pod][]dependency{}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }})
	return err
}

func (d *dependents) add(p *pod, kind, name string) {
	on := dependency{kind, p.object.Namespace, name}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pods[on] == nil {
		d.pods[on] = map[*pod]bool{}
	}
	if !d.pods[on][p] {
		d.pods[on][p], d.of[p] = true, append(d.of[p], on)
	}
}

func (d *dependents) remove(p *pod) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, on := range d.of[p] {
		if delete(d.pods[on], p); len(d.pods[on]) == 0 {
			delete(d.pods, on)
		}
	}
	delete(d.of, p)
}

// fetch reads an object that p needs. A cache may be behind the pod, so it is
// not believed that an object is missing, nor asked for what a program will
// start with.
func fetch[T any](ctx context.Context, p *pod, kind, name string,
	cached func(string) (T, error), live func(context.Context, string, metav1.GetOptions) (T, error),
) (T, error) {
	p.dependents.add(p, kind, name)
	if object, err := cached(name); err == nil && !p.starting {
		return object, nil
	}
	object, err := live(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// A kubelet names the kind as its caches do.
		err = apierrors.NewNotFound(corev1.Resource(strings.ToLower(kind)), name)
	}
	return object, err
}

func (p *pod) secret(ctx context.Context, name string) (map[string][]byte, error) {
	namespace := p.object.Namespace
	secret, err := fetch(ctx, p, kindSecret, name, p.secrets.Secrets(namespace).Get, p.Client.CoreV1().Secrets(namespace).Get)
	if err != nil {
		return nil, err
	}
	return secret.Data, nil
}

func (p *pod) configMap(ctx context.Context, name string) (map[string][]byte, error) {
	namespace := p.object.Namespace
	configMap, err := fetch(ctx, p, kindConfigMap, name, p.configMaps.ConfigMaps(namespace).Get, p.Client.CoreV1().ConfigMaps(namespace).Get)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	for key, value := range configMap.BinaryData {
		data[key] = value
	}
	return data, nil
}

func (p *pod) pvc(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, error) {
	namespace := p.object.Namespace
	return fetch(ctx, p, kindPVC, name, p.pvcs.PersistentVolumeClaims(namespace).Get, p.Client.CoreV1().PersistentVolumeClaims(namespace).Get)
}
