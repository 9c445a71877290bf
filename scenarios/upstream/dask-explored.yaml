seatrial: v1
name: dask-explored
description: >-
  What explore found in https://github.com/dask/dask-kubernetes 2026.3.0. Two handlers race to write the
  phase of a new cluster, and Pending often wins for good. Run it with --repeat 10.
labels: {upstream: dask}
vars:
  source: "" # a checkout of that release
  binary: "" # kopf, in an environment that has that release installed
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs dask/dask-kubernetes: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  ghcr.io/dask/dask-kubernetes-operator:*: {command: ["${binary}", run, -m, dask_kubernetes.operator.controller]}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, helm: {chart: "${source}/dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator"}}
  - apply:
      apiVersion: kubernetes.dask.org/v1
      kind: DaskCluster
      metadata: {name: sums}
      spec:
        worker: {replicas: 1, spec: {containers: [{name: worker, image: "example.com/dask:1"}]}}
        scheduler:
          spec: {containers: [{name: scheduler, image: "example.com/dask:1"}]}
          service:
            type: ClusterIP
            selector: {dask.org/cluster-name: sums, dask.org/component: scheduler}
            ports: [{name: tcp-comm, port: 8786}]
