seatrial: v1
name: known-command
vars: {first: "true"}
steps:
  - exec: [sh, -c, "${first}"]
  - exec: [sh, -c, "false"]
---
seatrial: v1
name: known-field
vars: {data: kept}
timeout: 2s
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {x: "${data}"}}
  - expect: {object: ConfigMap/a, match: {data: {x: kept}}}
  - expect: {object: ConfigMap/a, match: {data: {y: missing}}}
