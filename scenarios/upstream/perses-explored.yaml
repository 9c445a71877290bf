seatrial: v1
name: perses-explored
description: >-
  What explore found in https://github.com/perses/perses-operator 0.5.0. The labels under spec.metadata are
  put into the selector of the workload, so no change to them is ever carried out.
labels: {upstream: perses}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs perses/perses-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  docker.io/persesdev/perses-operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/default"]}
  - apply: &boards
      apiVersion: perses.dev/v1alpha2
      kind: Perses
      metadata: {name: boards}
      spec: {config: {database: {file: {folder: /data, extension: yaml}}}}
  - settle: {}
  - {apply: *boards, with: {merge: {spec: {metadata: {labels: {team: edge}}}}}}
  - {name: a pod gets the label, expect: {objects: Pod, labels: {team: edge}}}
catches:
  - {check: expect, step: a pod gets the label}
