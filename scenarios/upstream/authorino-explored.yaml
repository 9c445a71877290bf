seatrial: v1
name: authorino-explored
description: >-
  What explore found in https://github.com/Kuadrant/authorino-operator 0.26.0. Resources of one name share a
  ClusterRoleBinding, two in one namespace both claim a Role, a label that is taken off a resource stays
  on its ClusterRoleBinding, a port cannot be changed, and a Service that is deleted is not made again.
labels: {upstream: authorino}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [shared-binding, shared-role, kept-label, changed-port, deleted-child]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs Kuadrant/authorino-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  quay.io/kuadrant/authorino-operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/deploy/manifests.yaml"]}
  - apply: &gate
      apiVersion: operator.authorino.kuadrant.io/v1beta1
      kind: Authorino
      metadata: {name: gate, labels: {team: edge}}
      spec: {listener: {tls: {enabled: false}}, oidcServer: {tls: {enabled: false}}}
  - settle: {}

  - {if: vars.bug == 'shared-binding', apply: *gate, with: {merge: {metadata: {namespace: "${namespace}-twin"}}}}
  - {if: vars.bug == 'shared-binding', settle: {}}
  - {if: vars.bug == 'shared-binding', delete: {object: Authorino/gate, namespace: "${namespace}-twin"}}
  - {if: vars.bug == 'shared-binding', name: the first keeps its binding, expect: {object: ClusterRoleBinding/gate-authorino-k8s-auth}}

  - {if: vars.bug == 'shared-role', apply: *gate, with: {merge: {metadata: {name: twin}}}}
  - {if: vars.bug == 'shared-role', settle: {}}
  - {if: vars.bug == 'shared-role', delete: Authorino/gate}
  - {if: vars.bug == 'shared-role', settle: {}}
  - {if: vars.bug == 'shared-role', name: the twin keeps its Role, expect: {object: Role/authorino-leader-election-role}}

  - {if: vars.bug == 'kept-label', apply: *gate, with: {merge: {metadata: {labels: null}}}}
  - if: vars.bug == 'kept-label'
    name: the label goes
    expect: {object: ClusterRoleBinding/gate-authorino-k8s-auth, match: {metadata: {labels: {team: null}}}}

  - {if: vars.bug == 'changed-port', apply: *gate, with: {merge: {spec: {oidcServer: {port: 9083}}}}}
  - {if: vars.bug == 'changed-port', name: the port follows, expect: {object: Service/gate-authorino-oidc, cel: "self.spec.ports.all(p, p.port == 9083)"}}

  - {if: vars.bug == 'deleted-child', delete: Service/gate-authorino-oidc}
  - {if: vars.bug == 'deleted-child', name: the Service comes back, expect: {object: Service/gate-authorino-oidc}}
catches:
  - {vars: {bug: shared-binding}, check: expect, step: the first keeps its binding}
  - {vars: {bug: shared-role}, check: expect, step: the twin keeps its Role}
  - {vars: {bug: kept-label}, check: expect, step: the label goes}
  - {vars: {bug: changed-port}, check: expect, step: the port follows}
  - {vars: {bug: deleted-child}, check: expect, step: the Service comes back}
