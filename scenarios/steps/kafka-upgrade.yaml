# Upgrades the operator under Kafka/prod, Kafka/other and a rebalance.
# Variables: brokers, defect, installer.
steps:
  - name: at most one broker is down
    always:
      objects: Pod
      labels: {strimzi.io/name: prod-kafka}
      cel: >-
        items.filter(pod, !has(pod.metadata.deletionTimestamp) &&
          pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
        ).size() >= ${brokers} - 1
  - include: upgrade.yaml
  - name: the other cluster is upgraded
    expect: {object: Kafka/other, match: {status: {operatorLastSuccessfulVersion: 0.27.0}}}
  - name: ZooKeeper rolls
    expect:
      objects: Pod
      labels: {strimzi.io/name: prod-zookeeper}
      match: &upgraded
        spec: {containers: [{image: "example.com/seatrial/operand:0.27.0"}]}
        status: {conditions: [{type: Ready, status: "True"}]}
  - patch: {object: KafkaRebalance/rebalance, merge: {spec: {goals: [DiskCapacityGoal]}}}
  - name: the rebalance is still reconciled
    expect: {object: KafkaRebalance/rebalance, match: {status: {observedGeneration: 2}}}
  - name: the brokers roll
    expect: {objects: Pod, labels: {strimzi.io/name: prod-kafka}, count: "${brokers}", match: *upgraded}
  - name: every operand is upgraded
    expect: {objects: Pod, labels: {strimzi.io/cluster: prod}, match: *upgraded}
  # A hung operator leaves the status Ready. An edit lets the checks see the hang by themselves.
  - patch: {object: Kafka/prod, merge: {spec: {maintenanceTimeWindows: ["* * 0-1 ? * SUN"]}}}
