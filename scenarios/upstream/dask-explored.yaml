seatrial: v1
name: dask-explored
description: >-
  What explore found in https://github.com/dask/dask-kubernetes 2026.3.0. Two handlers race to write the
  phase of a new cluster, and Pending often wins for good. Run that with --repeat 10. And no change to the
  scheduler's pod is carried out.
labels: {upstream: dask}
vars:
  source: "" # a checkout of that release
  binary: "" # kopf, in an environment that has that release installed
matrix: {bug: [stays-pending, ignored-update]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs dask/dask-kubernetes: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  ghcr.io/dask/dask-kubernetes-operator:*: {command: ["${binary}", run, -m, dask_kubernetes.operator.controller]}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, helm: {chart: "${source}/dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator"}}
  - apply: &sums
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

  - {if: vars.bug == 'ignored-update', expect: {object: Deployment/sums-scheduler}}
  - {if: vars.bug == 'ignored-update', apply: *sums, with: {merge: {spec: {scheduler: {spec: {terminationGracePeriodSeconds: 7}}}}}}
  - if: vars.bug == 'ignored-update'
    name: the scheduler follows
    expect: {object: Deployment/sums-scheduler, match: {spec: {template: {spec: {terminationGracePeriodSeconds: 7}}}}}
catches:
  - {vars: {bug: ignored-update}, check: expect, step: the scheduler follows}
