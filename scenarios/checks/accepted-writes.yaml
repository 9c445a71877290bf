seatrial: v1
name: accepted-writes
description: A new release must not try to change a Deployment's selector, which is immutable.
labels: {check: accepted-writes}
vars: {defect: none, installer: manifests}
timeout: 30s
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install-old.yaml
  - apply: ../../fixtures/resources/kafka-other.yaml
  - settle: {}
  - include: ../steps/upgrade.yaml
catches:
  - {vars: {defect: version-in-selector}, check: accepted-writes, object: Deployment/other-cruise-control, reason: WriteRejected}
