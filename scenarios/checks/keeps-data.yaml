seatrial: v1
name: keeps-data
description: Scaling down may delete a server's PVC only after the server has stopped.
labels: {check: keeps-data}
vars: {defect: none, servers: 2}
timeout: 20s
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - patch: {object: ZookeeperCluster/test-zk, merge: {spec: {servers: {roleGroups: {primary: {replicas: 1}}}}}}
catches:
  - {vars: {defect: deletes-claim-in-use}, check: keeps-data, object: PersistentVolumeClaim/data-test-zk-server-primary-1, reason: ClaimInUse}
