seatrial: v1
name: emqx-zero-replicants
description: >-
  The steps of zero-replicants, against the real operator: https://github.com/emqx/emqx-operator/issues/1002.
  Release 2.2.11 stops updating its status once the replicants are scaled to zero, so new cores are
  never listed and their readiness gate stays closed. The brokers are stubs that list the running pods.
labels: {upstream: emqx}
vars:
  release: "2.2.12"
  source: "" # a checkout of that release
  binary: "" # the operator, built from it; by default the published image
  image: emqx:5.4.1
  broken: "" # for prove: a checkout of 2.2.11, with bin/manager built
  fixed: "" # and one of 2.2.12
skip:
  - {if: vars.source == '', reason: "it needs a checkout of emqx/emqx-operator: set --var source=DIR"}
  - if: vars.binary == '' && (backend == 'sim' || offline)
    reason: "the published image cannot be pulled on sim or offline: set --var binary=FILE"
images:
  emqx/emqx-operator-controller:*: {binary: "${binary}"}
  emqx:*:
    stub:
      http:
        - port: 18083
          path: /api/v5/nodes
          cel: >-
            pods.filter(p, p.status.phase == 'Running' && 'apps.emqx.io/db-role' in p.metadata.?labels.orValue({})).map(p,
              cel.bind(role, p.metadata.labels['apps.emqx.io/db-role'], {
                'node': 'emqx@' + (role == 'core'
                  ? [p.metadata.name, p.spec.subdomain, p.metadata.namespace, 'svc.cluster.local'].join('.')
                  : p.status.podIP),
                'role': role, 'node_status': 'running', 'edition': 'Opensource', 'version': '5.4.1'}))
        - port: 18083
          path: /api/v5/nodes/{node}
          cel: "{'node': request.params.node, 'node_status': 'running', 'edition': 'Opensource'}"
steps:
  - install:
      name: op
      helm: {chart: "${source}/deploy/charts/emqx-operator", values: {image: {tag: "${release}"}}}
  - include: ../steps/emqx-change-cores.yaml
  - include: ../steps/emqx-new-cores.yaml
  - include: ../steps/emqx-old-nodes-gone.yaml
x-broken: &broken {release: "2.2.11", source: "${broken}", binary: "${broken}/bin/manager"}
x-fixed: &fixed {release: "2.2.12", source: "${fixed}", binary: "${fixed}/bin/manager"}
catches:
  - {vars: *broken, check: expect, step: the new cores get ready, reason: GateClosed}
  - {vars: *fixed, passes: true}
