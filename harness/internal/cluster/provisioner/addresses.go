package provisioner

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addresses is reserved, so no router forwards it, and it is too large to run out.
var addresses = netip.MustParsePrefix("240.0.0.0/4")

// assignAddress leaves a Service with a loadBalancerClass to that StorageClass's controller.
func (s *Provisioner) assignAddress(ctx context.Context, ref Ref, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil ||
		len(service.Status.LoadBalancer.Ingress) > 0 || s.heldBack(ref, service.Name) {
		return nil
	}
	s.mu.Lock()
	s.lastAddress = s.lastAddress.Next()
	address := s.lastAddress
	s.mu.Unlock()

	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address.String()}}
	_, err := s.kube.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

// skipTakenAddresses keeps clear of the Services that an earlier run left behind.
func (s *Provisioner) skipTakenAddresses() {
	for _, item := range s.services.List() {
		for _, ingress := range item.(*corev1.Service).Status.LoadBalancer.Ingress {
			if taken, err := netip.ParseAddr(ingress.IP); err == nil && addresses.Contains(taken) && s.lastAddress.Less(taken) {
				s.lastAddress = taken
			}
		}
	}
}
