#!/usr/bin/env bash
# Runs a command, as root, beside a Docker daemon that lasts only as long as it.
# They share namespaces of their own: nothing leaves their network, Docker's firewall
# does not touch Podman's nodes, and no process or mount outlives the command.
set -euo pipefail
export PATH=$PATH:/usr/sbin DOCKER_HOST=unix:///run/docker.sock

if (($$ != 1)); then
	state=$(mktemp -d -p /var/tmp seatrial-docker.XXXXXX)
	clean_up() {
		rm -rf "$state"
		find /sys/fs/cgroup -depth -type d -path "*/${state##*/}*" -delete 2>/dev/null || true
	}
	trap clean_up EXIT
	unshare --net --mount --pid --mount-proc --kill-child bash "$0" "$state" "$@"
	exit
fi

state=$1
shift
ip link set lo up
mkdir -p /etc/docker
mount -t tmpfs -o mode=755 run /run
mount -t tmpfs -o mode=755 settings /etc/docker

# Docker 20.10 gives a privileged container every capability, and fails if the machine lacks one.
cat >"$state/runc" <<'RUNC'
#!/bin/bash
if ! setpriv --dump | grep -q '^Capability bounding set:.*sys_resource'; then
	for arg; do
		case $previous in
		--bundle) sed -i 's/"CAP_SYS_RESOURCE",//g' "$arg/config.json" ;;
		--process) sed -i 's/"CAP_SYS_RESOURCE",//g' "$arg" ;;
		esac
		previous=$arg
	done
fi
exec runc "$@"
RUNC
chmod +x "$state/runc"

dockerd --data-root "$state/data" --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "/${state##*/}" \
	--add-runtime confined="$state/runc" --default-runtime confined >"$state/log" 2>&1 &
until docker ps >/dev/null 2>&1; do
	if ! kill -0 $! 2>/dev/null || ((SECONDS > 120)); then
		cat "$state/log" >&2
		echo "dockerd did not start" >&2
		exit 1
	fi
	sleep 0.2
done

# This shell stays, to reap what Docker orphans.
"$@" || exit
