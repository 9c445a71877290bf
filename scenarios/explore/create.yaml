seatrial: v1
name: create
description: >-
  Makes a cluster. With the defect creates-once this still passes, until explore deletes its Service or
  its ConfigMap.
labels: {explore: drift}
vars: {defect: none, servers: 1}
timeout: 20s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/zookeeper.yaml
catches:
  - {vars: {defect: creates-once}, passes: true}
