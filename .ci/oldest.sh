#!/usr/bin/env bash
# Runs the reported cases on the oldest Kubernetes that sim supports, which it installs under $1.
set -euo pipefail
version=1.21.2
prefix=$1/kubernetes-$version

make build
run() { bin/seatrial run scenarios/reported --backend sim --out reports/out/oldest "$@"; }
if command -v micromamba >/dev/null; then
	[ -x "$prefix/bin/kube-apiserver" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "kubernetes-server=$version"
	run --control-plane "$prefix/bin"
else
	unset SEATRIAL_OFFLINE
	run --kubernetes "v$version"
fi
