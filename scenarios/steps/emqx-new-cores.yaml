# Waits for the cores that emqx-change-cores.yaml asked for.
steps:
  - name: the new cores get ready
    expect:
      objects: Pod
      labels: {apps.emqx.io/instance: emqx, apps.emqx.io/db-role: core}
      cel: >-
        items.filter(pod, pod.spec.volumes.exists(v, has(v.persistentVolumeClaim)) &&
          pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
        ).size() == 2
