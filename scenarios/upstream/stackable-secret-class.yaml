seatrial: v1
name: stackable-secret-class
description: >-
  Both candidate causes of https://github.com/stackabletech/secret-operator/issues/279, under the real
  zookeeper-operator 23.4.1: a Helm release of secret-operator is removed after its OLM package was
  installed, or the ClusterRole that owns the StorageClass is replaced. The chart, the package and its
  script are the real ones. The CSI driver is a stand-in, and a step replaces the role. Which of the two
  the reporter hit is a hypothesis.
labels: {upstream: stackable}
vars:
  source: "" # a checkout of zookeeper-operator 23.4.1
  binary: "" # the operator, built from it
  secrets: "" # a checkout of secret-operator 23.4.1
  kubectl: /usr/bin/kubectl
  cause: none # or helm-removed, or role-replaced
  reinstall: false # the reporter's workaround
  servers: 1
skip:
  - if: vars.source == '' || vars.binary == '' || vars.secrets == ''
    reason: "it needs stackabletech/zookeeper-operator and secret-operator: set --var source=DIR --var binary=FILE --var secrets=DIR"
timeout: 45s
checks:
  # The package is a script that applies its objects once, and never looks at them again.
  converges: {except: [{object: Operator/package*}]}
images:
  docker.stackable.tech/stackable/zookeeper-operator:*: {command: ["${binary}", run]}
  docker.stackable.tech/stackable/tools:*: {command: [bash], files: {/stackable/kubectl: "${kubectl}"}, workingDir: /stackable}
  "*/csi-provisioner:*": {binary: ./stackable/provisioner.sh, files: {/usr/local/bin/kubectl: "${kubectl}"}}
  "*/csi-node-driver-registrar:*": {stub: {}}
  docker.stackable.tech/stackable/secret-operator:*: {stub: {}}
  docker.stackable.tech/stackable/zookeeper:*: {stub: {}}
steps:
  - apply: stackable/openshift.yaml
  - if: vars.cause == 'helm-removed'
    install: {name: secret-operator, helm: {chart: "${secrets}/deploy/helm/secret-operator"}}
  - install: &package {name: package, namespace: stackable-operators, olm: {bundle: "${secrets}/deploy/olm/23.1.0"}}
  - name: the package has made its objects
    expect: {operator: package, log: Successfully deployed}
  - install: {name: zookeeper-operator, helm: {chart: "${source}/deploy/helm/zookeeper-operator"}}
  - apply: ../../fixtures/resources/zookeeper.yaml
    with: {merge: {spec: {image: {stackableVersion: 23.4.1}}}}
  - name: the first pod starts
    expect: &ready {object: Pod/test-zk-server-primary-0, match: {status: {conditions: [{type: Ready, status: "True"}]}}}

  - if: vars.cause == 'helm-removed'
    uninstall: secret-operator
  - if: vars.cause == 'role-replaced'
    name: the role is replaced
    exec:
      - sh
      - -ec
      - >-
        role=$("$0" get storageclass secrets.stackable.tech -o 'jsonpath={.metadata.ownerReferences[0].name}');
        "$0" get clusterrole "$role" -o json | "$0" replace --force -f -
      - ${kubectl}
  - if: vars.cause != 'none'
    name: the class goes
    expect: {object: StorageClass/secrets.stackable.tech, absent: true}
  - if: vars.reinstall
    uninstall: package
  - if: vars.reinstall
    install: {<<: *package, name: package-again}
  - if: vars.reinstall
    name: the package has made its objects again
    expect: {operator: package-again, log: Successfully deployed}

  - name: the running pod is unaffected
    expect: *ready
  - delete: Pod/test-zk-server-primary-0
  - name: the next pod starts
    expect: *ready
catches:
  - {vars: {cause: helm-removed}, check: expect, step: the next pod starts, reason: ClassMissing}
  - {vars: {cause: role-replaced}, check: expect, step: the next pod starts, reason: ClassMissing}
  - {vars: {cause: role-replaced, reinstall: true}, passes: true}
  - {vars: {cause: none}, passes: true}
