seatrial: v1
name: open-feature-explored
description: >-
  What explore found in https://github.com/open-feature/open-feature-operator 0.9.2. The Ingress of a Flagd
  stays once it is switched off, and a child that is deleted is not made again.
labels: {upstream: open-feature}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [kept-ingress, deleted-child]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs open-feature/open-feature-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  open-feature-operator-local:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/default"]}
  - apply:
      apiVersion: core.openfeature.dev/v1beta1
      kind: FeatureFlagSource
      metadata: {name: remote}
      spec: {sources: [{source: "flags.invalid:8015", provider: grpc}]}
  - apply: &flags
      apiVersion: core.openfeature.dev/v1beta1
      kind: Flagd
      metadata: {name: flags}
      spec: {featureFlagSource: remote, ingress: {enabled: true, hosts: [flags.invalid], pathType: Prefix}}
  - expect: {object: Ingress/flags}
  - settle: {}

  - {if: vars.bug == 'kept-ingress', apply: *flags, with: {merge: {spec: {ingress: {enabled: false}}}}}
  - {if: vars.bug == 'kept-ingress', name: the Ingress goes, expect: {object: Ingress/flags, absent: true}}

  - {if: vars.bug == 'deleted-child', delete: Deployment/flags}
  - {if: vars.bug == 'deleted-child', name: the Deployment comes back, expect: {object: Deployment/flags}}
catches:
  - {vars: {bug: kept-ingress}, check: expect, step: the Ingress goes}
  - {vars: {bug: deleted-child}, check: expect, step: the Deployment comes back}
