# Variables: defect.
steps:
  - install: {name: helm, helm: {chart: ../../fixtures/releases/0.27.0/chart}, env: {DEFECT: "${defect}"}}
