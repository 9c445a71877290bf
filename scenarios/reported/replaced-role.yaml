seatrial: v1
name: replaced-role
description: >-
  Pods must keep starting after the operator's ClusterRole was deleted and made anew. This is a second
  candidate cause of https://github.com/stackabletech/secret-operator/issues/279, with no Helm in it: the OLM
  package made its StorageClass a dependent of a ClusterRole, so the garbage collector removes it with that
  role. That OLM replaced the role there is a hypothesis; here two steps do.
labels: {case: mixed-install}
vars: {defect: none, servers: 1}
timeout: 30s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install-olm.yaml
  - include: ../steps/zookeeper-with-data.yaml
  - name: the role is replaced
    delete: {object: ClusterRole/bundled-operator, propagation: Foreground}
  - apply: ../../fixtures/releases/0.27.0/bundle/manifests/role.yaml
  - delete: Pod/test-zk-server-primary-0
  - include: ../steps/zookeeper-next-pod.yaml
catches:
  - {vars: {defect: role-owns-class}, check: expect, step: the next pod starts, reason: ClassMissing}
