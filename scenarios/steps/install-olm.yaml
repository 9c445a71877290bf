# Variables: defect.
steps:
  - install: {name: olm, olm: {bundle: ../../fixtures/releases/0.27.0/bundle}, env: {DEFECT: "${defect}"}}
