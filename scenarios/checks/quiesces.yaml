seatrial: v1
name: quiesces
description: A condition's timestamp must change only when the condition does, or each write causes the next.
labels: {check: quiesces}
vars: {defect: none, cluster: other}
timeout: 20s
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/kafka-other.yaml
  - settle: {}
  - apply: ../../fixtures/resources/rebalance.yaml
catches:
  - {vars: {defect: restamps-condition}, check: quiesces, object: KafkaRebalance/rebalance, reason: HotLoop}
