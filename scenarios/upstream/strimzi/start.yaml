# Installs a release, and starts Kafka/prod without its companions. Any size gets Ready,
# since the first pass sees no Bound PVC. Variables: brokers, class, release, releases, size.
steps:
  - install:
      name: op
      namespace: myproject
      manifests: ["${releases}/${release}/source/install/cluster-operator", binding.yaml, logging.yaml]
      env: {STRIMZI_NAMESPACE: "${namespace}"}
  - apply: ../../../fixtures/resources/kafka-prod.yaml
    with: {merge: {spec: {kafka: {storage: {size: "${size}"}}, entityOperator: null, cruiseControl: null}}}
  - name: the cluster gets ready
    expect: {object: Kafka/prod, match: {status: {conditions: [{type: Ready, status: "True"}]}}, within: 5m}
