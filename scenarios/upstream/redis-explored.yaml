seatrial: v1
name: redis-explored
description: >-
  What explore found in https://github.com/OT-CONTAINER-KIT/redis-operator at 5dd04e17. Removing an annotation
  sets off a loop, an empty redisSecret crashes the operator, and the Service for metrics outlives the
  exporter.
labels: {upstream: redis}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [annotation-loop, empty-secret, kept-metrics]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs OT-CONTAINER-KIT/redis-operator: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  quay.io/opstree/redis-operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/config/default"]}
  - apply: &cache
      apiVersion: redis.redis.opstreelabs.in/v1beta2
      kind: Redis
      metadata: {name: cache, annotations: {example.com/team: edge}}
      spec:
        kubernetesConfig: {image: "example.com/redis:1"}
        redisExporter: {enabled: true, image: "example.com/exporter:1"}
  - settle: {}

  - {if: vars.bug == 'annotation-loop', apply: *cache, with: {merge: {metadata: {annotations: null}}}}

  - {if: vars.bug == 'empty-secret', apply: *cache, with: {merge: {spec: {kubernetesConfig: {redisSecret: {}}}}}}

  - {if: vars.bug == 'kept-metrics', apply: *cache, with: {merge: {spec: {redisExporter: {enabled: false}}}}}
  - {if: vars.bug == 'kept-metrics', name: the Service goes, expect: {object: Service/cache-metrics, absent: true}}
catches:
  - {vars: {bug: annotation-loop}, check: quiesces}
  - {vars: {bug: empty-secret}, check: no-crash, reason: Panic}
  - {vars: {bug: kept-metrics}, check: expect, step: the Service goes}
