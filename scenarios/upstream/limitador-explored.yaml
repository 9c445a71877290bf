seatrial: v1
name: limitador-explored
description: >-
  What explore found in https://github.com/Kuadrant/limitador-operator 0.17.1. A Service that is deleted is
  not made again.
labels: {upstream: limitador}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs Kuadrant/limitador-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  quay.io/kuadrant/limitador-operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/default"]}
  - apply: {apiVersion: limitador.kuadrant.io/v1alpha1, kind: Limitador, metadata: {name: api}, spec: {}}
  - settle: {}
  - delete: Service/limitador-api
  - {name: the Service comes back, expect: {object: Service/limitador-api}}
catches:
  - {check: expect, step: the Service comes back}
