# Upgrades to 0.27.0. Variables: defect, installer (manifests, helm or olm).
steps:
  - if: vars.installer == 'manifests'
    upgrade: {name: op, manifests: [../../fixtures/releases/0.27.0/manifests], env: {DEFECT: "${defect}"}}
  - if: vars.installer == 'helm'
    upgrade: {name: op, helm: {chart: ../../fixtures/releases/0.27.0/chart}, env: {DEFECT: "${defect}"}}
  - if: vars.installer == 'olm'
    upgrade: {name: op, olm: {bundle: ../../fixtures/releases/0.27.0/bundle}, env: {DEFECT: "${defect}"}}
