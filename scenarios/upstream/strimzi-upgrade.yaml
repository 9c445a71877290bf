seatrial: v1
name: strimzi-upgrade
description: >-
  The upgrade of https://github.com/strimzi/strimzi-kafka-operator/issues/6131 on the real operator, with a
  real ZooKeeper and a real broker. Before 0.29.0 a disk size that is not a whole number of bytes hangs the
  reconcile, so ZooKeeper rolls and the brokers do not. That this is what the reporter hit is inferred.
  It needs Kubernetes 1.24 or older.
labels: {upstream: strimzi}
vars:
  releases: "" # a folder for each release, as docs/upstream.md lays out
  release: "0.26.0"
  to: "0.29.0"
  size: 4.1Ti
  brokers: 1
  class: disks
skip:
  - {if: vars.releases == '', reason: "it needs releases of strimzi/strimzi-kafka-operator: set --var releases=DIR"}
timeout: 2m
cluster:
  storageClasses: [{name: disks, binding: WaitForFirstConsumer, expandable: true}]
x-operator: &operator {command: [env], workingDir: /opt/strimzi, env: {STRIMZI_HOME: /opt/strimzi, JAVA_TOOL_OPTIONS: &jvm "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}}
x-kafka: &kafka {command: [env], workingDir: /opt/kafka, env: {KAFKA_HOME: /opt/kafka, JAVA_TOOL_OPTIONS: *jvm}}
images:
  quay.io/strimzi/operator:${release}: {<<: *operator, files: {/opt/strimzi: "${releases}/${release}/operator"}}
  quay.io/strimzi/operator:${to}: {<<: *operator, files: {/opt/strimzi: "${releases}/${to}/operator"}}
  quay.io/strimzi/kafka:${release}-*: {<<: *kafka, files: {/opt/kafka: "${releases}/${release}/kafka"}}
  quay.io/strimzi/kafka:${to}-*: {<<: *kafka, files: {/opt/kafka: "${releases}/${to}/kafka"}}
steps:
  - include: strimzi/start.yaml
  - upgrade:
      name: op
      manifests: ["${releases}/${to}/source/install/cluster-operator", strimzi/binding.yaml, strimzi/logging.yaml]
      env: {STRIMZI_NAMESPACE: "${namespace}"}
  - name: ZooKeeper rolls
    expect:
      objects: Pod
      labels: {strimzi.io/name: prod-zookeeper}
      match: &upgraded
        spec: {containers: [{image: "quay.io/strimzi/kafka:${to}-kafka-3.0.0"}]}
        status: {conditions: [{type: Ready, status: "True"}]}
  - name: the brokers roll
    expect: {objects: Pod, labels: {strimzi.io/name: prod-kafka}, count: "${brokers}", match: *upgraded}
catches:
  - {vars: {to: "0.27.0"}, check: expect, step: the brokers roll, reason: OperatorSilent}
  - {vars: {to: "0.27.0", size: 4Ti}, passes: true}
  - {vars: {to: "0.29.0"}, passes: true}
