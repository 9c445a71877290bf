seatrial: v1
name: no-crash
description: The operator must survive somebody deleting the old set in the middle of a rollout.
labels: {check: no-crash}
vars: {defect: none, image: "example.com/seatrial/operand:0.27.0"}
timeout: 30s
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/install.yaml
  - apply: ../../fixtures/resources/emqx.yaml
  - settle: {}
  - patch: {objects: StatefulSet, labels: {apps.emqx.io/instance: emqx}, merge: {metadata: {labels: {age: old}}}}
  # Without disks the new cores cannot start, which holds the rollout in the middle.
  - fault: {name: no-disks, storage: {class: standard}}
  - patch:
      object: EMQX/emqx
      merge: {spec: {coreTemplate: {spec: {volumeClaimTemplates: {resources: {requests: {storage: 1Gi}}}}}}}
  - expect: {objects: PersistentVolumeClaim, count: 2, cel: "'volume.kubernetes.io/storage-provisioner' in self.metadata.?annotations.orValue({})"}
  - delete: {objects: StatefulSet, labels: {age: old}}
  - heal: no-disks
catches:
  - {vars: {defect: assumes-current-set}, check: no-crash, reason: Panic}
