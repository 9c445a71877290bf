seatrial: v1
name: resize
description: >-
  Grows a server's disk. With the defect resize-deletes-set-first this still passes, until explore
  crashes the operator between deleting the StatefulSet and growing the PVC.
labels: {explore: crash}
vars: {defect: none, servers: 1}
timeout: 20s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - patch:
      object: ZookeeperCluster/test-zk
      merge: {spec: {servers: {roleGroups: {primary: {config: {resources: {storage: {data: {capacity: 2Gi}}}}}}}}}
catches:
  - {vars: {defect: resize-deletes-set-first}, passes: true}
