seatrial: v1
name: rabbitmq-lost-resize
description: >-
  A resize must survive a crash of https://github.com/rabbitmq/cluster-operator. Release 1.8.3 deletes
  the StatefulSet and then grows the PVCs. After a crash in between it makes the set anew at the new
  size, finds nothing left to do, and reports success over the old PVCs. With crash=false nothing
  hints at the bug, and explore must find it.
labels: {upstream: rabbitmq}
vars:
  release: "1.9.0"
  source: "" # a checkout of that release
  binary: "" # the operator, built from it; by default the published image
  crash: true
  broken: "" # for prove: a checkout of 1.8.3, with bin/manager built
  fixed: "" # and one of 1.9.0
skip:
  - {if: vars.source == '', reason: "it needs a checkout of rabbitmq/cluster-operator: set --var source=DIR"}
  - if: vars.binary == '' && (backend == 'sim' || offline)
    reason: "the published image cannot be pulled on sim or offline: set --var binary=FILE"
timeout: 45s
images:
  rabbitmqoperator/cluster-operator:*: {binary: "${binary}"}
  rabbitmq:*: {stub: {}}
steps:
  - install: {name: op, manifests: [rabbitmq]}
  - apply:
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: mq}
      spec:
        persistence: {storage: 10Gi}
        resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 64Mi}}
  - name: the cluster gets ready
    expect:
      object: RabbitmqCluster/mq
      match: {status: {conditions: [{type: AllReplicasReady, status: "True"}, {type: ReconcileSuccess, status: "True"}]}}
  - settle: {}
  - if: vars.crash
    fault: {name: mid-resize, crash: op, when: {verb: delete, resource: statefulsets}}
  - patch: {object: RabbitmqCluster/mq, merge: {spec: {persistence: {storage: 15Gi}}}}
  - name: the set asks for the new size
    expect:
      object: StatefulSet/mq-server
      match: {spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 15Gi}}}}]}}
  - if: vars.crash
    name: the claim grows
    expect: {object: PersistentVolumeClaim/persistence-mq-server-0, match: {status: {capacity: {storage: 15Gi}}}}
x-broken: &broken {release: "1.8.3", source: "${broken}", binary: "${broken}/bin/manager"}
x-fixed: &fixed {release: "1.9.0", source: "${fixed}", binary: "${fixed}/bin/manager"}
catches:
  - {vars: {<<: *broken, crash: true}, check: expect, step: the claim grows, reason: ClaimNotResized}
  - {vars: {<<: *broken, crash: false}, passes: true}
  - {vars: {<<: *fixed, crash: true}, passes: true}
