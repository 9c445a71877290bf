seatrial: v1
name: cache-starts
labels: {area: cache}
vars: {replicas: 2}
quiet: 100ms
cluster:
  storageClasses: [{name: fast, binding: Immediate}]
images:
  example.com/cache:*: {stub: {}}
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cache}
      spec:
        replicas: ${replicas}
        selector: {matchLabels: {app: cache}}
        template:
          metadata: {labels: {app: cache}}
          spec:
            containers: [{name: cache, image: "example.com/cache:1"}]
  - expect: {object: Deployment/cache, match: {status: {readyReplicas: "${replicas}"}}}
