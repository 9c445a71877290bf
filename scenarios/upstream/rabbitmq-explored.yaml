seatrial: v1
name: rabbitmq-explored
description: >-
  What explore found in https://github.com/rabbitmq/cluster-operator 2.22.3. An annotation or an override that
  is removed stays on the Service, a new label never reaches the ConfigMap of the plugins, and a long name is
  accepted but gets no pod.
labels: {upstream: rabbitmq}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [kept-annotation, kept-override, stale-labels, long-name]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs rabbitmq/cluster-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  ghcr.io/rabbitmq/cluster-operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/default"]}
  - apply: &queue
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: queue}
      spec:
        service: {annotations: {example.com/team: edge}}
        override: {service: {spec: {publishNotReadyAddresses: true}}}
  - settle: {}

  - {if: vars.bug == 'kept-annotation', apply: *queue, with: {merge: {spec: {service: null}}}}
  - if: vars.bug == 'kept-annotation'
    name: the annotation goes
    expect: {object: Service/queue, match: {metadata: {annotations: {example.com/team: null}}}}

  - {if: vars.bug == 'kept-override', apply: *queue, with: {merge: {spec: {override: null}}}}
  - {if: vars.bug == 'kept-override', name: the override goes, expect: {object: Service/queue, cel: "!has(self.spec.publishNotReadyAddresses)"}}

  - {if: vars.bug == 'stale-labels', apply: *queue, with: {merge: {metadata: {labels: {team: edge}}}}}
  - {if: vars.bug == 'stale-labels', expect: {object: Service/queue, match: {metadata: {labels: {team: edge}}}}}
  - {if: vars.bug == 'stale-labels', name: the ConfigMap follows, expect: {object: ConfigMap/queue-plugins-conf, match: {metadata: {labels: {team: edge}}}}}

  - {if: vars.bug == 'long-name', apply: *queue, with: {merge: {metadata: {name: orders-and-invoices-of-the-northern-region-in-production}}}}
catches:
  - {vars: {bug: kept-annotation}, check: expect, step: the annotation goes}
  - {vars: {bug: kept-override}, check: expect, step: the override goes}
  - {vars: {bug: stale-labels}, check: expect, step: the ConfigMap follows}
  - {vars: {bug: long-name}, check: converges, reason: PodsMissing}
