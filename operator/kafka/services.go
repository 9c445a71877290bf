package kafka

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/workload"
)

func (p *pass) zookeeperServices() []*corev1.Service {
	const role = "zookeeper"
	port := workload.Forward("clients", 2181, workload.Port)
	return []*corev1.Service{
		workload.Headless(p.meta(p.name("zookeeper-nodes"), role), p.labels(role), port),
		workload.Service(p.meta(p.name("zookeeper-client"), role), p.labels(role), port),
	}
}

func (p *pass) brokerServices() []*corev1.Service {
	const role = "kafka"
	var balancers []*corev1.Service
	ports := []corev1.ServicePort{workload.Forward("tcp-replication", 9091, workload.Port)}
	for _, listener := range p.cluster.Spec.Kafka.Listeners {
		port := workload.Forward(listener.Name, listener.Port, workload.Port)
		if !listener.LoadBalanced() {
			ports = append(ports, port)
			continue
		}
		balancers = append(balancers, workload.Service(p.meta(p.bootstrapName(listener), role), p.labels(role), port))
		for broker := range p.cluster.Spec.Kafka.Replicas {
			name := fmt.Sprintf("%s-%s-%d", p.name(role), listener.Name, broker)
			pod := map[string]string{appsv1.StatefulSetPodNameLabel: fmt.Sprintf("%s-%d", p.name(role), broker)}
			balancers = append(balancers, workload.Service(p.meta(name, role), pod, port))
		}
	}
	for _, service := range balancers {
		service.Spec.Type = corev1.ServiceTypeLoadBalancer
	}
	return append([]*corev1.Service{
		workload.Headless(p.meta(p.name("kafka-brokers"), role), p.labels(role), ports...),
		workload.Service(p.meta(p.name("kafka-bootstrap"), role), p.labels(role), ports...),
	}, balancers...)
}

func (p *pass) bootstrapName(listener v1beta2.Listener) string {
	if listener.LoadBalanced() {
		return p.name("kafka-" + listener.Name + "-bootstrap")
	}
	return p.name("kafka-bootstrap")
}

func (p *pass) ensureZookeeperServices(ctx context.Context) error {
	for _, service := range p.zookeeperServices() {
		if _, err := control.Ensure(ctx, p.Env, p.cluster, service); err != nil {
			return err
		}
	}
	return nil
}

// ensureBrokerServices passes once every load balancer has an address, which a
// broker needs before it starts.
func (p *pass) ensureBrokerServices(ctx context.Context) error {
	var keep []string
	for _, service := range p.zookeeperServices() {
		keep = append(keep, service.Name)
	}
	hosts := map[string]string{}
	for _, want := range p.brokerServices() {
		service, err := control.Ensure(ctx, p.Env, p.cluster, want)
		if err != nil {
			return err
		}
		keep = append(keep, service.Name)
		hosts[service.Name] = host(service)
	}
	if err := p.Prune(ctx, p.cluster, &corev1.ServiceList{}, keep); err != nil {
		return err
	}
	for _, name := range keep {
		if host, ok := hosts[name]; ok && host == "" {
			return control.Waitf("LoadBalancerPending", "Service/%s has no address", name)
		}
	}

	p.cluster.Status.Listeners = nil
	for _, listener := range p.cluster.Spec.Kafka.Listeners {
		address := net.JoinHostPort(hosts[p.bootstrapName(listener)], strconv.Itoa(int(listener.Port)))
		p.cluster.Status.Listeners = append(p.cluster.Status.Listeners, v1beta2.ListenerStatus{Name: listener.Name, BootstrapServers: address})
	}
	return nil
}

// host is where clients reach a Service; empty for a load balancer without an address.
func host(service *corev1.Service) string {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return service.Name + "." + service.Namespace + ".svc"
	}
	if ingress := service.Status.LoadBalancer.Ingress; len(ingress) > 0 {
		return cmp.Or(ingress[0].Hostname, ingress[0].IP)
	}
	return ""
}
