seatrial: v1
name: mixed-install-orders
description: >-
  The other orders in which Helm and OLM could have met in
  https://github.com/stackabletech/secret-operator/issues/279. Helm refuses to go second. Removing the
  OLM install, or the Helm release as Helm 3 did, leaves the other copy without permissions: it must say so,
  and installing it again must repair the cluster. Which order the reporter took is a hypothesis.
labels: {case: mixed-install}
vars: {defect: none, servers: 1}
matrix:
  order: [helm-second, olm-removed, helm3-removed]
timeout: 30s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - if: vars.order != 'helm-second'
    include: ../steps/install-helm.yaml
  - if: vars.order == 'helm-second'
    include: ../steps/install-olm.yaml
  - include: ../steps/zookeeper-with-data.yaml
  - if: vars.order != 'helm-second'
    include: ../steps/install-olm.yaml
  - if: vars.order == 'helm-second'
    name: Helm refuses objects that it does not own
    install: {name: helm, helm: {chart: ../../fixtures/releases/0.27.0/chart}}
    fails: invalid ownership metadata

  - if: vars.order == 'olm-removed'
    uninstall: olm
  # Helm 3 deleted a release's objects by name, whoever had them by then.
  - if: vars.order == 'helm3-removed'
    delete: ClusterRoleBinding/bundled-operator
  - if: vars.order == 'helm3-removed'
    delete: ClusterRole/bundled-operator
  - if: vars.order == 'helm3-removed'
    delete: StorageClass/secrets.stackable.tech
  - if: vars.order == 'helm3-removed'
    uninstall: helm
  - delete: Pod/test-zk-server-primary-0

  - if: vars.order == 'olm-removed'
    name: the Helm copy says that it has no rights
    expect: {operator: helm, log: is forbidden}
  - if: vars.order == 'helm3-removed'
    name: the OLM copy says that it has no rights
    expect: {operator: olm, log: is forbidden}
  - if: vars.order != 'helm-second'
    name: the remaining copy is not ready
    expect: {objects: Deployment, count: 1, match: {status: {readyReplicas: 0}}}
  - if: vars.order != 'helm-second'
    name: the next pod stays Pending
    expect: {object: Pod/test-zk-server-primary-0, match: {status: {phase: Pending}}}

  - if: vars.order == 'olm-removed'
    name: OLM has left the binding that it took
    expect: {object: ClusterRoleBinding/bundled-operator, match: {subjects: [{name: bundled-operator-olm}]}}
  # Helm 4 does not overwrite another's fields.
  - if: vars.order == 'olm-removed'
    delete: ClusterRoleBinding/bundled-operator
  - if: vars.order == 'olm-removed'
    upgrade: {name: helm, helm: {chart: ../../fixtures/releases/0.27.0/chart}, env: {DEFECT: "${defect}"}}
  - if: vars.order == 'helm3-removed'
    uninstall: olm
  - if: vars.order == 'helm3-removed'
    include: ../steps/install-olm.yaml
  - include: ../steps/zookeeper-next-pod.yaml
catches:
  # Installing again helps with the defect too, as the reporter found.
  - {vars: {defect: installs-once, order: helm3-removed}, passes: true}
