# Installs 0.26.0. Variables: defect, installer (manifests, helm or olm).
steps:
  - if: vars.installer == 'manifests'
    install: {name: op, manifests: [../../fixtures/releases/0.26.0/manifests], env: {DEFECT: "${defect}"}}
  - if: vars.installer == 'helm'
    install: {name: op, helm: {chart: ../../fixtures/releases/0.26.0/chart}, env: {DEFECT: "${defect}"}}
  - if: vars.installer == 'olm'
    install: {name: op, olm: {bundle: ../../fixtures/releases/0.26.0/bundle}, env: {DEFECT: "${defect}"}}
