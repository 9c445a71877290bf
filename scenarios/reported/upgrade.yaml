seatrial: v1
name: upgrade
description: >-
  An upgrade from 0.26.0 to 0.27.0 must reach every operand of every Kafka cluster. In
  https://github.com/strimzi/strimzi-kafka-operator/issues/6131 one cluster's ZooKeeper rolled and its
  brokers did not. Its disk size was not a whole number of bytes, on which those releases hang. That
  this is what the reporter hit is inferred; the thread finds no cause.
labels: {case: upgrade}
vars: {defect: none, size: 1.1Gi, brokers: 2, class: disks, cluster: prod}
matrix:
  installer: [manifests, helm, olm]
  faults: [none, mid-roll]
timeout: 45s
quiet: 500ms
cluster:
  storageClasses: [{name: disks, binding: Immediate, expandable: true}]
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install-old.yaml
  - apply: ../../fixtures/resources/kafka-prod.yaml
  - apply: ../../fixtures/resources/kafka-other.yaml
  - apply: ../../fixtures/resources/rebalance.yaml
  - settle: {}
  - exec: {pod: prod-kafka-0, command: [operand, write, before the upgrade]}
  - include: ../steps/kafka-grow.yaml

  - if: vars.faults == 'mid-roll' && vars.installer == 'manifests'
    fault: {name: crash, crash: op, when: {verb: delete, resource: pods, name: prod-kafka-0}}
  - if: vars.faults == 'mid-roll' && vars.installer == 'manifests'
    fault: {name: lost-replies, api: {verb: patch, resource: statefulsets, loseReply: true, times: 2}}
  - if: vars.faults == 'mid-roll' && vars.installer == 'helm'
    fault:
      name: zookeeper-killed
      when: {verb: delete, resource: pods, name: prod-kafka-0}
      chaos:
        apiVersion: chaos-mesh.org/v1alpha1
        kind: PodChaos
        metadata: {name: zookeeper-killed}
        spec:
          action: pod-kill
          mode: all
          selector: {labelSelectors: {strimzi.io/name: prod-zookeeper}}
  - if: vars.faults == 'mid-roll' && vars.installer == 'helm'
    fault: {name: late-events, watch: {resource: statefulsets, action: lag, delay: 500ms}}
  - if: vars.faults == 'mid-roll' && vars.installer == 'olm'
    fault: {name: pause, pause: op, for: 2s, when: {verb: delete, resource: pods, name: prod-kafka-0}}
  - if: vars.faults == 'mid-roll' && vars.installer == 'olm'
    fault: {name: errors, api: {verb: patch, resource: deployments, status: 503, times: 3}}

  - include: ../steps/kafka-upgrade.yaml
  - settle: {}
  - name: the data survived
    exec: {pod: prod-kafka-0, command: [operand, read], output: before the upgrade}
catches:
  - {vars: {defect: fractional-size-hang, faults: none}, check: expect, step: the brokers roll, reason: OperatorSilent}
  - {vars: {defect: fractional-size-hang, faults: none, installer: manifests, size: 1.5Gi}, passes: true}
