#!/usr/bin/env bash
# Runs docker.yaml on Debian's Docker, as a user whose only privilege is the docker group.
# Needs root. The user gets a copy of what an earlier run on kind has built, and no Go.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PATH:/usr/sbin CGO_ENABLED=0

if ! hash dockerd ip 2>/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends docker.io iproute2 >/dev/null
fi

home=$(mktemp -d -p /var/tmp seatrial-user.XXXXXX)
trap 'rm -rf "$home"' EXIT
cache=${SEATRIAL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/seatrial}
mkdir -p "$home/bin" "$home/.cache/seatrial"
go build -o "$home/bin" -ldflags='-s -w' ./cmd/seatrial ./cmd/operator ./cmd/operand
cp -r --parents .ci/docker.yaml fixtures "$home"
cp -a "$cache/programs" "$cache"/debian-* "$home/.cache/seatrial"
chown -R nobody: "$home"

bash .ci/with-docker.sh setpriv --reuid nobody --regid nogroup --groups docker \
	env --ignore-environment --chdir "$home" HOME="$home" PATH=/usr/bin:/bin KIND_EXPERIMENTAL_PROVIDER=docker \
	bin/seatrial run .ci/docker.yaml --backend kind --offline
