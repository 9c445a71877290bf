# Makes a cluster, scales its replicants to zero, and gives its cores a PVC.
# Uses only what the real EMQX operator has too. Variables: image.
steps:
  - apply: ../../fixtures/resources/emqx.yaml
  - name: the cluster gets ready
    expect: {object: EMQX/emqx, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - settle: {}
  - name: two cores serve throughout
    always:
      objects: Pod
      labels: {apps.emqx.io/instance: emqx, apps.emqx.io/db-role: core}
      cel: >-
        items.filter(pod, !has(pod.metadata.deletionTimestamp) &&
          pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
        ).size() >= 2
  - patch: {object: EMQX/emqx, merge: {spec: {replicantTemplate: {spec: {replicas: 0}}}}}
  - name: the replicants leave
    expect: {objects: Pod, labels: {apps.emqx.io/instance: emqx, apps.emqx.io/db-role: replicant}, count: 0}
  - patch:
      object: EMQX/emqx
      merge:
        spec:
          coreTemplate:
            spec:
              volumeClaimTemplates: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
