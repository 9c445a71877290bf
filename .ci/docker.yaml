seatrial: v1
name: local-operator-reaches-pods
description: >-
  The operator is a process of this machine. It asks a core pod for the members, and opens the pods'
  readiness gates only once it has the answer.
vars: {image: "example.com/seatrial/operand:0.27.0"}
images:
  example.com/seatrial/operand:*: {binary: ../bin/operand}
steps:
  - install:
      name: op
      manifests:
        - ../fixtures/generated/apps.emqx.io_emqxes.yaml
        - ../fixtures/generated/kafka.strimzi.io_kafkarebalances.yaml
        - ../fixtures/generated/kafka.strimzi.io_kafkas.yaml
        - ../fixtures/generated/zookeeper.stackable.tech_zookeeperclusters.yaml
      run: [../bin/operator]
  - apply: ../fixtures/resources/emqx.yaml
  - name: the status lists the members
    expect:
      object: EMQX/emqx
      match: {status: {conditions: [{type: Ready, status: "True"}]}}
      cel: size(self.status.coreNodes) == 2 && size(self.status.replicantNodes) == 2
