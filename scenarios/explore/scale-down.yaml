seatrial: v1
name: scale-down
description: >-
  Removes a server. With the defect needs-terminating-event this still passes, until explore keeps the
  operator from seeing the pod terminate, and the PVC stays behind.
labels: {explore: missed-event}
vars: {defect: none, servers: 2}
timeout: 20s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - patch: {object: ZookeeperCluster/test-zk, merge: {spec: {servers: {roleGroups: {primary: {replicas: 1}}}}}}
catches:
  - {vars: {defect: needs-terminating-event}, passes: true}
