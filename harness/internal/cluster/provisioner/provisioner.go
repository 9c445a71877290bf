// Package provisioner gives a bare cluster what a cloud would: storage classes,
// volumes that can grow, and load balancer addresses. Which volume a PVC gets,
// and on which node, is still decided by the cluster's own controllers.
package provisioner

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	pvcKind     = "PersistentVolumeClaim"
	volumeKind  = "PersistentVolume"
	serviceKind = "Service"

	workers = 4
)

// Provisioner is the controllers of one run.
type Provisioner struct {
	kube    *kube.Client
	disks   cluster.Disks
	queue   workqueue.TypedRateLimitingInterface[Ref]
	stopped <-chan struct{}

	namespaces, pvcs, volumes, services cache.Store

	mu      sync.Mutex
	holds   map[*Hold]bool
	waiters map[Ref][]chan struct{}
	// sources are the disks made so far, so that a retry never makes one twice.
	sources     map[string]corev1.PersistentVolumeSource
	lastAddress netip.Addr
}

// Start creates the default class and classes, and serves the cluster until ctx ends.
func Start(ctx context.Context, client *kube.Client, disks cluster.Disks, classes []scenario.StorageClass) (*Provisioner, error) {
	if err := createClasses(ctx, client, classes); err != nil {
		return nil, err
	}
	s := &Provisioner{
		kube: client, disks: disks, stopped: ctx.Done(),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[Ref](10*time.Millisecond, time.Second)),
		holds:       map[*Hold]bool{},
		waiters:     map[Ref][]chan struct{}{},
		sources:     map[string]corev1.PersistentVolumeSource{},
		lastAddress: addresses.Addr(),
	}
	context.AfterFunc(ctx, s.queue.ShutDown)
	if err := s.watch(ctx); err != nil {
		return nil, fmt.Errorf("watch PVCs, volumes and Services: %w", err)
	}
	s.skipTakenAddresses()
	for range workers {
		go func() {
			for s.serveNext(ctx) {
			}
		}()
	}
	return s, nil
}

func (s *Provisioner) serveNext(ctx context.Context) bool {
	ref, shutDown := s.queue.Get()
	if shutDown {
		return false
	}
	defer s.queue.Done(ref)

	// Only those who waited before this pass began learn anything from it.
	s.mu.Lock()
	waiters := s.waiters[ref]
	delete(s.waiters, ref)
	s.mu.Unlock()

	if err := s.serve(ctx, ref); err != nil {
		s.mu.Lock()
		s.waiters[ref] = append(s.waiters[ref], waiters...)
		s.mu.Unlock()
		s.queue.AddRateLimited(ref)
		return true
	}
	s.queue.Forget(ref)
	for _, waiter := range waiters {
		close(waiter)
	}
	return true
}

// serveAgain returns a channel that closes once a new pass over ref has succeeded.
func (s *Provisioner) serveAgain(ref Ref) <-chan struct{} {
	served := make(chan struct{})
	s.mu.Lock()
	s.waiters[ref] = append(s.waiters[ref], served)
	s.mu.Unlock()
	s.queue.Add(ref)
	return served
}

func (s *Provisioner) serve(ctx context.Context, ref Ref) error {
	if namespace, ok := cached[*corev1.Namespace](s.namespaces, "", ref.Namespace); ok && namespace.DeletionTimestamp != nil {
		return nil
	}
	switch ref.Kind {
	case pvcKind:
		if pvc, ok := cached[*corev1.PersistentVolumeClaim](s.pvcs, ref.Namespace, ref.Name); ok && pvc.DeletionTimestamp == nil {
			if pvc.Spec.VolumeName == "" {
				return s.provision(ctx, ref, pvc)
			}
			return s.expand(ctx, ref, pvc)
		}
	case volumeKind:
		if volume, ok := cached[*corev1.PersistentVolume](s.volumes, "", ref.Name); ok {
			return s.reclaim(ctx, volume)
		}
	case serviceKind:
		if service, ok := cached[*corev1.Service](s.services, ref.Namespace, ref.Name); ok && service.DeletionTimestamp == nil {
			return s.assignAddress(ctx, ref, service)
		}
	}
	return nil
}
