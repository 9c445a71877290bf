# OLM's two controllers, from a checkout. The package server and the community catalog
# are left out: they need a registry, and an install needs neither.
resources: ["${source}/deploy/upstream/quickstart/olm.yaml"]
patches:
  - target: {kind: ClusterServiceVersion|CatalogSource}
    patch: "{apiVersion: operators.coreos.com/v1alpha1, kind: any, metadata: {name: any}, $patch: delete}"
  # That file spells the flags as an older release took them.
  - target: {kind: Deployment, name: catalog-operator}
    patch: "- {op: replace, path: /spec/template/spec/containers/0/args, value: [--namespace=olm]}"
