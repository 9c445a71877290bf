seatrial: v1
name: mixed-install
description: >-
  Pods must keep starting after the operator was installed with both Helm and OLM, and the Helm release
  removed. In https://github.com/stackabletech/secret-operator/issues/279 a ZooKeeper pod stayed Pending
  on its ephemeral PVC. That the two installs share objects is established; this order of events is a
  hypothesis.
labels: {case: mixed-install}
vars: {defect: none, servers: 1}
matrix:
  faults: [none, mid-repair]
timeout: 45s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install-helm.yaml
  - include: ../steps/zookeeper-with-data.yaml
  - include: ../steps/install-olm.yaml
  - patch: {object: ZookeeperCluster/test-zk, merge: {spec: {image: {pullPolicy: IfNotPresent}}}}
  - name: the Helm copy says that OLM took its binding
    expect: {operator: helm, log: lost its rights}
  - name: the OLM copy takes over
    expect: {object: ZookeeperCluster/test-zk, match: {status: {observedGeneration: 2}}}

  - if: vars.faults == 'mid-repair'
    fault: {name: api-restart, operator: olm, controlPlane: restart, when: {verb: create, resource: storageclasses}}
  - if: vars.faults == 'mid-repair'
    fault: {name: errors, operator: olm, api: {verb: create, resource: persistentvolumes, status: 500, times: 2}}
  - uninstall: helm
  - name: the running pod is unaffected
    expect: {object: Pod/test-zk-server-primary-0, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - delete: Pod/test-zk-server-primary-0
  - include: ../steps/zookeeper-next-pod.yaml
catches:
  - {vars: {defect: installs-once, faults: none}, check: expect, step: the next pod starts, reason: ClassMissing}
