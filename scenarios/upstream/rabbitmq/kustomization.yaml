# The checkout's own install, which names the image "latest", pinned to the release under test.
resources: ["${source}/config/installation"]
images:
  - {name: rabbitmqoperator/cluster-operator, newTag: "${release}"}
