# Installs the newest release from its manifests. Variables: defect.
steps:
  - install: {name: op, manifests: [../../fixtures/releases/0.27.0/manifests], env: {DEFECT: "${defect}"}}
