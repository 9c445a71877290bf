package kafka

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
)

const (
	clusterLabel = "strimzi.io/cluster"
	nameLabel    = "strimzi.io/name"
)

// pass is one run of the chain for one cluster.
type pass struct {
	control.Env
	cluster *v1beta2.Kafka
	// shutdown is closed when the operator stops. Unlike a step's context, it
	// has no deadline.
	shutdown <-chan struct{}
}

// run takes the steps in order, and stops at the first that has to wait.
func (p *pass) run(ctx context.Context) error {
	zookeeper := &pool{pass: p, Pool: p.cluster.Spec.Zookeeper, role: "zookeeper", headless: "zookeeper-nodes"}
	brokers := &pool{
		pass: p, Pool: p.cluster.Spec.Kafka.Pool, role: "kafka", headless: "kafka-brokers",
		version: p.cluster.Spec.Kafka.Version, listeners: p.cluster.Spec.Kafka.Listeners,
	}
	for _, step := range []func(context.Context) error{
		zookeeper.observe,
		zookeeper.ensurePVCs,
		p.ensureZookeeperServices,
		zookeeper.ensureSet,
		zookeeper.roll,
		zookeeper.scaleUp,

		brokers.observe,
		brokers.ensurePVCs,
		p.ensureBrokerServices,
		brokers.ensureSet,
		brokers.roll,
		brokers.scaleUp,

		p.ensureCompanions,
		zookeeper.removeSurplusPVCs,
		brokers.removeSurplusPVCs,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// name is that of the cluster's child with the given suffix.
func (p *pass) name(suffix string) string { return p.cluster.Name + "-" + suffix }

// labels mark, and select, what belongs to one role.
func (p *pass) labels(role string) map[string]string {
	return map[string]string{clusterLabel: p.cluster.Name, nameLabel: p.name(role)}
}

func (p *pass) meta(name, role string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: name, Labels: p.labels(role)}
}
