# Waits for the end of the rollout that emqx-change-cores.yaml began.
steps:
  - name: the old cores leave
    expect: {objects: Pod, labels: {apps.emqx.io/instance: emqx}, count: 2}
  - name: the status lists only the new cores
    expect:
      object: EMQX/emqx
      match: {status: {replicantNodes: [], conditions: [{type: Ready, status: "True"}]}}
      cel: size(self.status.coreNodes) == 2
