seatrial: v1
name: single-writer
description: Of two releases that run side by side, only one may act, or each undoes the other's images.
labels: {check: single-writer}
vars: {defect: none, servers: 1}
timeout: 20s
checks: {single-installer: ignore}  # Two installs are the premise here.
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - install: {name: old, helm: {chart: ../../fixtures/releases/0.26.0/chart}, env: {DEFECT: "${defect}"}}
  # The next install takes over the shared binding; this one lets the first keep its permissions.
  - apply:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: old-operator}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bundled-operator}
      subjects: [{kind: ServiceAccount, name: old-operator, namespace: "${namespace}"}]
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - install: {name: new, olm: {bundle: ../../fixtures/releases/0.27.0/bundle}, env: {DEFECT: "${defect}"}}
catches:
  - {vars: {defect: no-leader-election}, check: single-writer, object: StatefulSet/test-zk-server-primary, reason: WritesUndone}
