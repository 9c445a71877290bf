seatrial: v1
name: kuberay-explored
description: >-
  What explore found in https://github.com/ray-project/kuberay 1.7.0. The Ingress, the autoscaler's Role,
  the headless Service and a group's pods stay after the spec has dropped them, the head's Service keeps its
  first type, removing suspend does not resume a cluster, and observedGeneration is only written together with
  another change to the status.
labels: {upstream: kuberay}
vars:
  source: "" # a checkout of that release
  binary: "" # the operator, built from it
matrix: {bug: [kept-ingress, kept-role, kept-headless, kept-workers, service-type, stays-suspended, observed-generation]}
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

  - {if: vars.bug == 'kept-role', apply: *ray, with: {merge: {spec: {enableInTreeAutoscaling: true}}}}
  - {if: vars.bug == 'kept-role', expect: {object: Role/ray}}
  - {if: vars.bug == 'kept-role', apply: *ray}
  - {if: vars.bug == 'kept-role', name: the Role goes, expect: {object: Role/ray, absent: true}}

  - if: vars.bug in ['kept-headless', 'kept-workers']
    apply: *ray
    with:
      merge:
        spec:
          workerGroupSpecs:
            - {groupName: pair, replicas: 1, numOfHosts: 2, template: {spec: {containers: [{name: worker, image: "example.com/ray:1"}]}}}
  - {if: "vars.bug in ['kept-headless', 'kept-workers']", settle: {}}
  - {if: "vars.bug in ['kept-headless', 'kept-workers']", apply: *ray}
  - {if: vars.bug == 'kept-headless', name: the Service goes, expect: {object: Service/ray-headless, absent: true}}
  - {if: vars.bug == 'kept-workers', name: the workers go, expect: {objects: Pod, labels: {ray.io/group: pair}, absent: true}}

  - {if: vars.bug == 'stays-suspended', apply: *ray, with: {merge: {spec: {suspend: true}}}}
  - {if: vars.bug == 'stays-suspended', expect: {object: RayCluster/ray, match: {status: {state: suspended}}}}
  - {if: vars.bug == 'stays-suspended', settle: {}}
  - {if: vars.bug == 'stays-suspended', apply: *ray}
  - {if: vars.bug == 'stays-suspended', name: the head comes back, expect: {objects: Pod, labels: {ray.io/node-type: head}}}

  - {if: vars.bug == 'observed-generation', apply: *ray, with: {merge: {spec: {rayVersion: "2.52.0"}}}}
catches:
  - {vars: {bug: kept-ingress}, check: expect, step: the Ingress goes}
  - {vars: {bug: service-type}, check: expect, step: the Service follows}
  - {vars: {bug: kept-role}, check: expect, step: the Role goes}
  - {vars: {bug: kept-headless}, check: expect, step: the Service goes}
  - {vars: {bug: kept-workers}, check: expect, step: the workers go}
  - {vars: {bug: stays-suspended}, check: expect, step: the head comes back}
  - {vars: {bug: observed-generation}, check: converges}
