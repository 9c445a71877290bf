seatrial: v1
name: recreate
description: >-
  Deletes a cluster and makes another of the same name. With the defect trusts-stale-cache this still
  passes, until explore restarts the operator on a view in which the first is being deleted.
labels: {explore: stale}
vars: {defect: none, servers: 1}
timeout: 20s
quiet: 500ms
images:
  example.com/seatrial/operator:*: {go: ../../cmd/operator}
  example.com/seatrial/operand:*: {go: ../../cmd/operand}
steps:
  - install:
      name: op
      manifests: [../../fixtures/releases/0.27.0/manifests]
      # A streaming list is never stale, so the client lists as older ones do.
      env: {DEFECT: "${defect}", KUBE_FEATURE_WatchListClient: "false"}
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - name: deleting
    delete: {object: ZookeeperCluster/test-zk, wait: false}
  - expect: {object: ZookeeperCluster/test-zk, absent: true}
  - expect: {objects: PersistentVolumeClaim, count: 0}
  - apply: ../../fixtures/resources/zookeeper.yaml
  - name: made again
    settle: {}
catches:
  - {vars: {defect: trusts-stale-cache}, passes: true}
