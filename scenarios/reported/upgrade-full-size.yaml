seatrial: v1
name: upgrade-full-size
description: >-
  The upgrade of https://github.com/strimzi/strimzi-kafka-operator/issues/6131 with the reporter's
  cluster: seven brokers on nodes of their own, each with a load balancer and a disk of 4.1Ti. That
  this size is what the reporter hit is inferred; the thread finds no cause.
labels: {case: upgrade}
vars: {defect: none, size: 4.1Ti, brokers: 7, installer: manifests, cluster: prod}
skip:
  - {if: "backend != 'sim'", reason: needs seven nodes with 6 CPUs and 32Gi each}
timeout: 45s
quiet: 500ms
cluster:
  nodes: [{count: 7, labels: {pool: kafka}, taints: [{key: pool, value: kafka, effect: NoSchedule}]}]
  storageClasses: [{name: disks, binding: WaitForFirstConsumer, expandable: true}]
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {stub: {}}
steps:
  - include: ../steps/install-old.yaml
  - apply: ../../fixtures/resources/kafka-full-size.yaml
  - apply: ../../fixtures/resources/kafka-other.yaml
  - apply: ../../fixtures/resources/rebalance.yaml
  - settle: {}
  - include: ../steps/kafka-grow.yaml
  - include: ../steps/kafka-upgrade.yaml
catches:
  - {vars: {defect: fractional-size-hang}, check: expect, step: the brokers roll, reason: OperatorSilent}
  - {vars: {defect: fractional-size-hang, size: 4.5Ti}, passes: true}
