# Grows the disks of Kafka/prod, which is Ready. Variables: brokers, size.
steps:
  - patch: {object: Kafka/prod, merge: {spec: {kafka: {storage: {size: "${size}"}}}}}
  - name: the claims grow
    expect:
      objects: PersistentVolumeClaim
      labels: {strimzi.io/name: prod-kafka}
      count: ${brokers}
      match: {spec: {resources: {requests: {storage: "${size}"}}}}
  - name: the cluster stays Ready
    expect: {object: Kafka/prod, match: {status: {observedGeneration: 2, conditions: [{type: Ready, status: "True"}]}}}
