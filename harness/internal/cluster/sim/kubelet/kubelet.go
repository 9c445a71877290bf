// Package kubelet is the simulated nodes of a cluster. A container whose image
// has a program runs it for real; any other is a stub, which costs no process.
package kubelet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// Config is what the nodes work with.
type Config struct {
	Client  kubernetes.Interface
	Network *network.Network
	Images  cluster.Images
	// Dir takes the pods' volumes. Its path holds no symbolic link.
	Dir string
	// TLS is that of the kubelets' ports.
	TLS *tls.Config
	// NoNamespaces is the cause and the cure, if Network is not isolated.
	NoNamespaces string
	// StartLocal then starts an operator's program.
	StartLocal func(child.Command, steer.Rules) (child.Process, error)
	// Fail is told of a pod that sim cannot run.
	Fail func(error)
}

// Kubelet runs every node.
type Kubelet struct {
	Config

	events     record.EventRecorder
	podList    listers.PodLister
	services   listers.ServiceLister
	secrets    listers.SecretLister
	configMaps listers.ConfigMapLister
	pvcs       listers.PersistentVolumeClaimLister
	dependents dependents
	workers    sync.WaitGroup

	mu    sync.Mutex
	nodes map[string]*node
	pods  map[types.UID]*pod
}

// New returns a Kubelet that works until ctx ends. The caller registers the
// nodes and then starts the informers.
func New(ctx context.Context, config Config, factory informers.SharedInformerFactory) (*Kubelet, error) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typed.EventSinkImpl{Interface: config.Client.CoreV1().Events("")})
	core := factory.Core().V1()
	k := &Kubelet{
		Config:  config,
		events:  broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"}),
		podList: core.Pods().Lister(), services: core.Services().Lister(), secrets: core.Secrets().Lister(),
		configMaps: core.ConfigMaps().Lister(), pvcs: core.PersistentVolumeClaims().Lister(),
		nodes: map[string]*node{}, pods: map[types.UID]*pod{},
	}
	_, err := core.Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { k.observe(ctx, object.(*corev1.Pod)) },
		UpdateFunc: func(before, after any) {
			// After a gap in the watch, a new pod of the same name comes as an update.
			if old := before.(*corev1.Pod); old.UID != after.(*corev1.Pod).UID {
				k.forget(old)
			}
			k.observe(ctx, after.(*corev1.Pod))
		},
		DeleteFunc: func(object any) {
			if gone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = gone.Obj
			}
			k.forget(object.(*corev1.Pod))
		},
	})
	return k, errors.Join(err,
		k.dependents.watch(kindSecret, core.Secrets().Informer()),
		k.dependents.watch(kindConfigMap, core.ConfigMaps().Informer()),
		k.dependents.watch(kindPVC, core.PersistentVolumeClaims().Informer()),
	)
}

func (k *Kubelet) observe(ctx context.Context, object *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.pods[object.UID]; p != nil {
		p.update(object)
		return
	}
	node := k.nodes[object.Spec.NodeName]
	if node == nil || ctx.Err() != nil {
		return
	}
	if err := k.admit(object); err != nil {
		k.Fail(err)
		return
	}
	p := newPod(k, node, object)
	k.pods[object.UID] = p
	k.workers.Go(func() {
		p.run(ctx)
		kill(p.running())
		k.dependents.remove(p)
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.pods, object.UID)
	})
}

func (k *Kubelet) forget(object *corev1.Pod) {
	if p, err := k.pod(object.UID); err == nil {
		p.gone.Store(true)
		p.poke()
	}
}

func (k *Kubelet) pod(uid types.UID) (*pod, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.pods[uid]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("no node runs pod %s", uid)
}

// Wait returns once the Kubelet's context has ended and every container is dead.
func (k *Kubelet) Wait() { k.workers.Wait() }
