seatrial: v1
name: olm-mixed-install
description: >-
  The steps of mixed-install and mixed-install-orders, with OLM's own controllers in place of the
  emulation: https://github.com/stackabletech/secret-operator/issues/279. The operator is the bundled one.
  Each order must get the verdict that it gets there.
labels: {upstream: olm}
vars:
  source: "" # a checkout of operator-framework/operator-lifecycle-manager, with bin/olm and bin/catalog built
  defect: none
  faults: none
  servers: 1
matrix:
  order: [helm-removed, helm-second, olm-removed, helm3-removed]
skip:
  - {if: vars.source == '', reason: "it needs a built checkout of operator-framework/operator-lifecycle-manager: set --var source=DIR"}
quiet: 500ms
images:
  quay.io/operator-framework/olm*: {binary: "${source}/bin/olm", files: {/bin/catalog: "${source}/bin/catalog"}}
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - include: ../steps/real-olm.yaml
  - if: vars.order == 'helm-removed'
    include: ../reported/mixed-install.yaml
  - if: vars.order != 'helm-removed'
    include: ../reported/mixed-install-orders.yaml
catches:
  - {vars: {defect: installs-once, order: helm-removed}, check: expect, step: the next pod starts, reason: ClassMissing}
  - {vars: {defect: installs-once, order: helm3-removed}, passes: true}
