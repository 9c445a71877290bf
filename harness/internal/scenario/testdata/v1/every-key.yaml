# A frozen sample of format v1. Every later release must read it the same way,
# so add to it, but change and remove nothing.
seatrial: v1
name: every-key
description: Uses each key of the format at least once.
labels: {area: storage, tier: 1}
x-pods: &pods {objects: Pod, labels: {app: db}}
vars: {size: 2Gi, release: "1.1", replicas: 3, patience: 2m, secure: false, peer: "db.${namespace}.svc", ratio: 1.10}
matrix: {class: [late, early]}
skip:
  - {if: backend == 'existing' && offline, reason: needs a registry}
timeout: ${patience}
quiet: 0s
cluster:
  nodes: [{count: 2, labels: {pool: db}, taints: [{key: pool, value: db, effect: NoSchedule}]}, {}]
  storageClasses:
    - {name: late, binding: WaitForFirstConsumer, expandable: true}
    - {name: early, binding: Immediate, reclaim: Retain}
images:
  example.com/db-operator:${release}: {go: ./cmd/manager, env: {LEVEL: 2}}
  example.com/db-operator:0.9: {binary: ./bin/manager-0.9}
  example.com/db:real: {registry: true}
  example.com/db:saved: {archive: ./bin/db.tar}
  example.com/jvm:*: {command: [java, -cp, "/opt/op/*", Main], files: {/opt/op: ./target/lib}, workingDir: /opt/op}
  example.com/db:*:
    stub:
      runs: forever
      http:
        - {port: 8080, method: GET, path: /ping, status: 200, body: pong}
        - {path: /members, cel: "pods.map(p, p.metadata.name)"}
      exec: [{command: ^dbctl, output: ok, exit: 1}]
ready: {Cache: "self.status.state == 'Serving'"}
checks:
  quiesces: warn
  converges: {level: fail, except: [{object: Pod/debug-*, field: status.lastSeen}]}
steps:
  - install: {name: op, helm: {chart: ./chart, values: {image: {tag: "${release}"}, secure: "${secure}", debug: no}}}
  - install: {name: local, run: [./bin/op, --verbose], dir: work, manifests: [crds], serviceAccount: op, namespace: ops, env: {PEER: "${peer}"}}
  - {apply: db.yaml, with: {object: Database/db, merge: {spec: {size: 2Gi}}}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {literal: "$${size}", ratio: "r${ratio}", answer: yes}}
  - name: ready
    expect: {object: StatefulSet/db, match: {status: {readyReplicas: "${replicas}"}}, within: 10s, for: 1s}
  - always: {<<: *pods, cel: "size(items) >= 2", until: claims grow}
  - fault: {name: mid-resize, crash: op, when: {verb: delete, resource: statefulsets, name: "db*", nth: 2}}
  - patch: {object: Database/db, merge: {spec: {size: "${size}", old: null}}}
  - patch: {objects: Database, namespace: other, json: [{op: remove, path: /spec/old}]}
    fails: not found
  - name: claims grow
    expect: {objects: PersistentVolumeClaim, count: "${replicas}"}
  - heal: mid-resize
  - if: vars.class == 'early'
    expect: {log: never played, operator: op}
  - expect: {log: resized \d+, operator: op}
  - fault: {pause: op, for: 2s}
  - fault: {api: {verb: update, resource: pods/status, name: db-0, status: 500, delay: 1s, times: 2, after: 1, percent: 50}, operator: op}
  - fault: {api: {loseReply: true}}
  - fault: {watch: {resource: pods, action: lag, delay: 3s}}
  - fault: {stale: {since: ready}}
  - fault: {node: {action: drain, hosting: {object: Pod/db-0}}}
  - fault: {controlPlane: restart}
  - fault: {storage: {class: "${class}"}}
  - fault: {loadBalancer: {service: db-*}}
  - name: kill a pod
    disturbs: true
    fault: {chaos: kill.yaml}
  - exec: [sh, -c, "echo ${HOME} ${size}"]
  - exec: {command: [make], dir: work, creates: [work/out]}
  - exec: {pod: db-0, namespace: other, container: db, command: [dbctl, status], output: ^ok}
  - suite: {command: [chainsaw, test], dir: work, timeout: 20m, env: {A: b}}
  - expect: {file: assert.yaml}
  - upgrade: {name: op, olm: {bundle: bundle}}
  - settle: {for: 2s, within: 5s, findings: [{check: converges, object: Database/db, reason: ClaimPending}]}
  - include: shared/leave.yaml
catches:
  - {vars: {release: "1.0"}, check: expect, step: claims grow}
  - {vars: {class: early}, passes: true}
