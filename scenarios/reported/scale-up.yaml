seatrial: v1
name: scale-up
description: >-
  A new broker must start, whenever its PVC binds. In
  https://github.com/strimzi/strimzi-kafka-operator/issues/6131 the new PVC stayed Pending and the
  StatefulSet was never scaled. The cause is unknown, so all three candidates are replayed: an operator
  that waits for the PVC, one that hangs on a fractional size, and a load balancer without an address.
labels: {case: scale-up}
vars: {defect: none, class: late, size: 1.1Gi, brokers: 1, installer: manifests}
matrix:
  faults: [none, supply, upgrade]
timeout: 30s
quiet: 500ms
cluster:
  storageClasses:
    - {name: late, binding: WaitForFirstConsumer, expandable: true}
    - {name: early, binding: Immediate, expandable: true}
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install-old.yaml
  - apply: ../../fixtures/resources/kafka-brokers.yaml
  - settle: {}
  - exec: {pod: prod-kafka-0, command: [operand, write, before the scale-up]}
  - if: vars.faults == 'upgrade'
    include: ../steps/kafka-grow.yaml

  - if: vars.faults != 'none'
    fault: {name: no-address, loadBalancer: {service: prod-kafka-external-1}}
  - patch: {object: Kafka/prod, merge: {spec: {kafka: {replicas: 2}}}}

  # The missing address holds the scale-up back, so the new release has to both roll and finish it.
  - if: vars.faults == 'upgrade'
    include: ../steps/upgrade.yaml
  - if: vars.faults == 'supply'
    name: the operator reports the missing address
    expect:
      object: Kafka/prod
      match: {status: {conditions: [{type: Ready, status: "False", reason: LoadBalancerPending}]}}
  - if: vars.faults == 'supply'
    name: the harness explains it
    settle: {within: 3s, findings: [{check: converges, object: Kafka/prod, reason: NoAddress}]}
  - if: vars.faults == 'supply' && vars.class == 'late'
    fault: {name: slow-disks, storage: {class: late}, for: 3s}
  - if: vars.faults != 'none'
    heal: no-address

  - include: ../steps/kafka-scaled.yaml
  - settle: {}
  - name: the data survived
    exec: {pod: prod-kafka-0, command: [operand, read], output: before the scale-up}
catches:
  - {vars: {defect: waits-for-bound-claim, faults: none}, check: expect, step: the StatefulSet is scaled, reason: ClaimPending}
  - {vars: {defect: waits-for-bound-claim, faults: none, class: early}, passes: true}
  - {vars: {defect: fractional-size-hang, faults: upgrade}, check: expect, step: the StatefulSet is scaled, reason: OperatorSilent}
  - {vars: {defect: fractional-size-hang, faults: upgrade, size: 1.5Gi}, passes: true}
