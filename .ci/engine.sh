#!/usr/bin/env bash
# Installs what the kind backend needs on a new Debian or Ubuntu machine: Podman,
# unless an engine already answers, and mmdebstrap for the offline node image.
# Seatrial itself fits an unconfigured Podman to a confined machine; see docs/kind.md.
set -euo pipefail

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

wanted=(mmdebstrap)
if ! timeout 20 docker ps >/dev/null 2>&1; then
	wanted+=(podman netavark runc iptables)
fi

missing=()
for package in "${wanted[@]}"; do
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
if ((${#missing[@]} > 0)); then
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
fi

[[ -d /lib/modules ]] || as_root mkdir -p /lib/modules
