seatrial: v1
name: site-life
description: What a newcomer writes first, with no assertion. It must tell a broken operator from a correct one with odd habits.
vars: {habit: none, delete: false}
timeout: 15s
images:
  example.com/seatrial/sites:*: {go: ../../cmd/sites}
  example.org/web:*: {stub: {}}
steps:
  - install: {name: op, manifests: [../../fixtures/sites/operator.yaml], env: {HABIT: "${habit}"}}
  - apply: {apiVersion: web.example.org/v1, kind: Site, metadata: {name: shop}, spec: {image: "example.org/web:1", podLabels: {tier: front}}}
  - settle: {}
  - patch: {object: Site/shop, merge: {spec: {image: "example.org/web:2", serviceType: NodePort, podLabels: null}}}
  - {if: vars.delete, settle: {}}
  - {if: vars.delete, delete: {object: Site/shop, propagation: Foreground}}
catches:
  - {vars: {habit: errors-for-ever}, check: converges, reason: ReconcileFailing}
  - {vars: {habit: errors-while-ready}, check: converges, reason: ReconcileFailing}
  - {vars: {habit: warns-while-ready}, check: converges, reason: ReconcileFailing}
  - {vars: {habit: phase-failed}, check: converges, reason: NotReady}
  - {vars: {habit: degraded}, check: converges, reason: NotReady}
  - {vars: {habit: stays-pending}, check: converges}
  - {vars: {habit: late-stage-breaks}, check: converges, reason: Unschedulable}
  - {vars: {habit: mangles-image}, check: converges, reason: ImagePull}
  - {vars: {habit: ignores-updates}, check: follows-spec, reason: ChangeIgnored}
  - {vars: {habit: ignores-service-type}, check: follows-spec, reason: ChangeIgnored}
  - {vars: {habit: keeps-removed-labels}, check: follows-spec, reason: ChangeIgnored}
  - {vars: {habit: rolls-on-restart}, check: idempotent, reason: PodsReplaced}
  - {vars: {habit: rolls-on-resync}, check: idempotent, reason: PodsReplaced}
  - {vars: {habit: new-password-on-restart}, check: idempotent, reason: CredentialReplaced}
  - {vars: {habit: spins}, check: quiesces, reason: Spins}
  - {vars: {habit: feeds-itself}, check: quiesces, reason: HotLoop}
  - {vars: {habit: leaks-cluster-role}, check: cleans-up, reason: LeftBehind}
  - {vars: {habit: ignores-deletion, delete: true}, check: cleans-up, reason: Recreated}
  - {vars: {habit: none, delete: true}, passes: true}
  - {vars: {habit: staged}, passes: true}
  - {vars: {habit: slow-to-start}, passes: true}
  - {vars: {habit: errors-at-first}, passes: true}
  - {vars: {habit: refuses-updates}, passes: true}
  - {vars: {habit: shared-config}, passes: true}
  - {vars: {habit: heartbeat}, passes: true}
