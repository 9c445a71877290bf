version: "2"
run:
  timeout: 30m
  build-tags: [engine]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - unconvert
  settings:
    # Imports point down the pipeline; see docs/architecture.md. Tests may use any stage.
    depguard:
      rules:
        plumbing:
          list-mode: lax
          files: ["**/harness/internal/plumbing/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "plumbing knows no stage"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/plumbing
        scenario:
          list-mode: lax
          files: ["**/harness/internal/scenario/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "scenario imports no other stage"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/scenario
            - github.com/seatrial/seatrial/harness/internal/plumbing
        history:
          list-mode: lax
          files: ["**/harness/internal/history/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "history imports no other stage"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/history
            - github.com/seatrial/seatrial/harness/internal/plumbing
        cluster:
          list-mode: lax
          files: ["**/harness/internal/cluster/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "cluster imports only scenario"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/cluster
            - github.com/seatrial/seatrial/harness/internal/plumbing
            - github.com/seatrial/seatrial/harness/internal/scenario
        judge:
          list-mode: lax
          files: ["**/harness/internal/judge/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "judge imports only history"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/judge
            - github.com/seatrial/seatrial/harness/internal/plumbing
            - github.com/seatrial/seatrial/harness/internal/history
        render:
          list-mode: lax
          files: ["**/harness/internal/render/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "render imports only history and judge"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/render
            - github.com/seatrial/seatrial/harness/internal/plumbing
            - github.com/seatrial/seatrial/harness/internal/history
            - github.com/seatrial/seatrial/harness/internal/judge
        run:
          list-mode: lax
          files: ["**/harness/internal/run/**", "!$test", "!**/*test/*.go"]
          deny: [{pkg: github.com/seatrial/seatrial/harness, desc: "run knows of one run, and renders nothing"}]
          allow:
            - github.com/seatrial/seatrial/harness/internal/run
            - github.com/seatrial/seatrial/harness/internal/plumbing
            - github.com/seatrial/seatrial/harness/internal/scenario
            - github.com/seatrial/seatrial/harness/internal/history
            - github.com/seatrial/seatrial/harness/internal/cluster
            - github.com/seatrial/seatrial/harness/internal/judge
  exclusions:
    # An error from closing what was only read, or from printing, changes nothing.
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
