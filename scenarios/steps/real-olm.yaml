# Puts OLM on the cluster, as a part of it and not as an operator under test. Variables: source.
steps:
  - apply: ${source}/deploy/chart/crds
  - apply: ../upstream/olm
  - name: OLM runs
    expect: {objects: Deployment, namespace: olm, count: 2, match: {status: {readyReplicas: 1}}}
