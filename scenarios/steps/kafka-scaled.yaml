# Follows the scale-up of Kafka/prod to two brokers.
steps:
  - name: the new claim is made
    expect: {object: PersistentVolumeClaim/data-prod-kafka-1, count: 1}
  - name: the StatefulSet is scaled
    expect: {object: StatefulSet/prod-kafka, match: {spec: {replicas: 2}, status: {readyReplicas: 2}}}
  - name: all claims are Bound
    expect: {objects: PersistentVolumeClaim, labels: {strimzi.io/name: prod-kafka}, count: 2, match: {status: {phase: Bound}}}
