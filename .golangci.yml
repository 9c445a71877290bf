version: "2"
run:
  timeout: 30m
  build-tags: [engine]
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - unconvert
  exclusions:
    # An error from closing what was only read, or from printing, changes nothing.
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
