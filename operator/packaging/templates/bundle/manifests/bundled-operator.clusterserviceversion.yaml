[[$self := identity "bundled-operator-olm" "${namespace}" -]]
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: bundled-operator.v[[.Version]]
spec:
  displayName: Bundled operator
  description: The operator that Seatrial's own scenarios test
  provider: {name: Seatrial}
  version: [[.Version]]
[[- with .Replaces]]
  replaces: bundled-operator.v[[.]]
[[- end]]
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - {name: emqxes.apps.emqx.io, kind: EMQX, version: v2beta1}
      - {name: kafkarebalances.kafka.strimzi.io, kind: KafkaRebalance, version: v1beta2}
      - {name: kafkas.kafka.strimzi.io, kind: Kafka, version: v1beta2}
      - {name: zookeeperclusters.zookeeper.stackable.tech, kind: ZookeeperCluster, version: v1alpha1}
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: [[$self.Name]]
          rules:
            [[include 12 "lease rules" $self]]
      deployments:
        - name: [[$self.Name]]
          spec:
            [[include 12 "deployment spec" $self]]
