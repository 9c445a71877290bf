seatrial: v1
name: zero-replicants
description: >-
  EMQX cores must roll while there are no replicants. In
  https://github.com/emqx/emqx-operator/issues/1002 the status froze once the replicants were scaled to
  zero, so new cores were never listed and their readiness gate never opened. With workaround set, the
  empty ReplicaSet is deleted, as the reporter did.
labels: {case: zero-replicants}
vars: {defect: none, workaround: false, image: "example.com/seatrial/operand:0.27.0"}
matrix:
  faults: [none, mid-rollout]
timeout: 30s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - if: vars.faults == 'mid-rollout'
    fault:
      name: cores-unreachable
      when: {verb: create, resource: statefulsets, nth: 2}
      for: 3s
      chaos:
        apiVersion: chaos-mesh.org/v1alpha1
        kind: NetworkChaos
        metadata: {name: cores-unreachable}
        spec:
          action: partition
          direction: both
          mode: all
          selector: {labelSelectors: {app.kubernetes.io/name: bundled-operator}}
          target:
            mode: all
            selector: {labelSelectors: {apps.emqx.io/db-role: core}}
  - if: vars.faults == 'mid-rollout'
    fault:
      name: node-paused
      when: {verb: patch, resource: pods/status, name: emqx-core-*, nth: 3}
      for: 2s
      node: {action: pause, hosting: {objects: Pod, labels: {apps.emqx.io/db-role: core}}}
  - include: ../steps/emqx-change-cores.yaml

  - if: vars.workaround
    name: the gate stays closed
    settle: {within: 10s, findings: [{check: converges}, {check: truthful-status}]}
  - if: vars.workaround
    delete: {objects: ReplicaSet, labels: {apps.emqx.io/instance: emqx}}
  - include: ../steps/emqx-new-cores.yaml
  - if: "!vars.workaround"
    include: ../steps/emqx-old-nodes-gone.yaml
catches:
  - {vars: {defect: zero-replicants-freeze-status, faults: none}, check: expect, step: the new cores get ready, reason: GateClosed}
  - {vars: {defect: zero-replicants-freeze-status, faults: none, workaround: true}, passes: true}
