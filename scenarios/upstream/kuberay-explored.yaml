seatrial: v1
name: kuberay-explored
description: >-
  What explore found in https://github.com/ray-project/kuberay 1.7.0. The Ingress stays after enableIngress
  is removed, the head's Service keeps its first type, and observedGeneration is only written together with
  another change to the status.
labels: {upstream: kuberay}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [kept-ingress, service-type, observed-generation]}
skip:
  - {if: vars.source == '' || vars.binary == '', reason: "it needs ray-project/kuberay: set --var source=DIR and --var binary=FILE"}
timeout: 30s
images:
  quay.io/kuberay/operator:*: {binary: "${binary}"}
  "*": {stub: {}}
steps:
  - install: {name: op, timeout: 2m, manifests: ["${source}/ray-operator/config/default"]}
  - apply: &ray
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: ray}
      spec:
        headGroupSpec:
          enableIngress: true
          template: {spec: {containers: [{name: head, image: "example.com/ray:1"}]}}
  - settle: {}

  - {if: vars.bug == 'kept-ingress', apply: *ray, with: {merge: {spec: {headGroupSpec: {enableIngress: null}}}}}
  - {if: vars.bug == 'kept-ingress', name: the Ingress goes, expect: {objects: Ingress, absent: true}}

  - {if: vars.bug == 'service-type', apply: *ray, with: {merge: {spec: {headGroupSpec: {serviceType: NodePort}}}}}
  - {if: vars.bug == 'service-type', name: the Service follows, expect: {object: Service/ray-head-svc, match: {spec: {type: NodePort}}}}

  - {if: vars.bug == 'observed-generation', apply: *ray, with: {merge: {spec: {rayVersion: "2.52.0"}}}}
catches:
  - {vars: {bug: kept-ingress}, check: expect, step: the Ingress goes}
  - {vars: {bug: service-type}, check: expect, step: the Service follows}
  - {vars: {bug: observed-generation}, check: converges}
