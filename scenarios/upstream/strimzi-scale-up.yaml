seatrial: v1
name: strimzi-scale-up
description: >-
  The scale-up of https://github.com/strimzi/strimzi-kafka-operator/issues/6131 on the real operator, where the
  new broker's PVC stayed Pending and the StatefulSet was never scaled. The operator does not wait for the
  PVC. Before 0.29.0 it hangs on a fractional size, and any release waits for a load balancer's address.
  Which of the two the reporter hit is not known. It needs Kubernetes 1.24 or older.
labels: {upstream: strimzi}
vars:
  releases: "" # a folder for each release, as docs/upstream.md lays out
  release: "0.29.0"
  size: 4.1Ti
  address: true # whether the new broker's load balancer gets one
  brokers: 1
  class: late
skip:
  - {if: vars.releases == '', reason: "it needs releases of strimzi/strimzi-kafka-operator: set --var releases=DIR"}
timeout: 2m
cluster:
  storageClasses: [{name: late, binding: WaitForFirstConsumer, expandable: true}]
images:
  quay.io/strimzi/operator:*:
    command: [env]
    files: {/opt/strimzi: "${releases}/${release}/operator"}
    workingDir: /opt/strimzi
    env: {STRIMZI_HOME: /opt/strimzi, JAVA_TOOL_OPTIONS: &jvm "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
  quay.io/strimzi/kafka:*:
    command: [env]
    files: {/opt/kafka: "${releases}/${release}/kafka"}
    workingDir: /opt/kafka
    env: {KAFKA_HOME: /opt/kafka, JAVA_TOOL_OPTIONS: *jvm}
steps:
  - include: strimzi/start.yaml
  - if: "!vars.address"
    fault: {name: no-address, loadBalancer: {service: prod-kafka-1}}
  - patch: {object: Kafka/prod, merge: {spec: {kafka: {replicas: 2}}}}
  # An operator that hangs already sees the change only once it is restarted, as by an upgrade.
  - fault: {crash: op}
  - include: ../steps/kafka-scaled.yaml
catches:
  - {vars: {release: "0.26.0", size: 4Ti}, passes: true}
  - {vars: {release: "0.26.0"}, check: expect, step: the StatefulSet is scaled, reason: OperatorSilent}
  - {vars: {release: "0.26.0", size: 4Ti, address: false}, check: expect, step: the StatefulSet is scaled, reason: NoAddress}
  - {vars: {release: "0.29.0"}, passes: true}
