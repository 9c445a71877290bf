seatrial: v1
name: cleans-up
description: A cluster must go away even if the Secret that its finalizer uses was deleted first.
labels: {check: cleans-up}
vars: {defect: none}
timeout: 20s
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: admin}, stringData: {password: not-a-real-password}}
  - apply:
      apiVersion: zookeeper.stackable.tech/v1alpha1
      kind: ZookeeperCluster
      metadata: {name: test-zk}
      spec:
        clusterConfig: {adminSecret: admin}
        servers: {roleGroups: {primary: {replicas: 1}}}
  - settle: {}
  - delete: Secret/admin
catches:
  - {vars: {defect: finalizer-needs-secret}, check: cleans-up, object: ZookeeperCluster/test-zk, reason: FinalizerStuck}
