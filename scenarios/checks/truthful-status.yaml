seatrial: v1
name: truthful-status
description: A cluster whose pods are gone, and cannot come back, must stop saying that it is Ready.
labels: {check: truthful-status}
vars: {defect: none, servers: 1}
timeout: 20s
checks: {converges: ignore}  # The quota keeps any operator from converging.
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: no-pods}, spec: {hard: {pods: "0"}}}
  - expect: {object: ResourceQuota/no-pods, match: {status: {hard: {pods: "0"}}}}
  - delete: Pod/test-zk-server-primary-0
catches:
  - {vars: {defect: stays-ready}, check: truthful-status, object: ZookeeperCluster/test-zk}
