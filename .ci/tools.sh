#!/usr/bin/env bash
# Installs the linters into $1/bin, unless they are there.
set -euo pipefail
prefix=$1
golangci=2.12.2
actionlint=1.7.12

[ -x "$prefix/bin/golangci-lint" ] && [ -x "$prefix/bin/actionlint" ] && exit 0
if command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "golangci-lint=$golangci" "actionlint=$actionlint"
else
	GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci"
	GOBIN=$prefix/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$actionlint"
fi
