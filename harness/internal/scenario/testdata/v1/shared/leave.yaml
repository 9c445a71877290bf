steps:
  - delete: {object: Database/db, propagation: Foreground, wait: false}
  - expect: {objects: Pod, absent: true}
  - apply: last.yaml
  - uninstall: op
  - settle: {lenient: true}
