seatrial: v1
name: resize-crash-after-delete-statefulsets-test-zk-server-primary-1-by-op-in-step-4-8e4df148
description: 'Found by exploring resize, with this plan: crash after delete statefulsets test-zk-server-primary (1) by op in step 4. It failed with same-end-state.'
labels:
  explore: crash
vars:
  defect: resize-deletes-set-first
  servers: 1
timeout: 20s
quiet: 500ms
images:
  example.com/seatrial/operand:*:
    go: ../../../../../../cmd/operand
  example.com/seatrial/operator:*:
    go: ../../../../../../cmd/operator
steps:
  - install:
      name: op
      env:
        DEFECT: ${defect}
      manifests:
        - ../../../../../../fixtures/releases/0.27.0/manifests
  - apply: ../../../../../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - disturbs: true
    fault:
      name: explored
      when:
        verb: delete
        resource: statefulsets
        name: test-zk-server-primary
        nth: 1
      crash: op
  - patch:
      object: ZookeeperCluster/test-zk
      merge:
        spec:
          servers:
            roleGroups:
              primary:
                config:
                  resources:
                    storage:
                      data:
                        capacity: 2Gi
