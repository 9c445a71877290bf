# Starts a cluster and leaves a marker on its first server. Variables: servers.
steps:
  - apply: ../../fixtures/resources/zookeeper.yaml
  - settle: {}
  - exec: {pod: test-zk-server-primary-0, command: [operand, write, before the second install]}
