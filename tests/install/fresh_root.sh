#!/usr/bin/env bash
# Runs the README's first commands on HEAD, in a new Debian 12 root that has only the essential
# packages. It needs root, and removes what it made.
#
#     tests/install/fresh_root.sh [MIRROR]
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/install.sh debootstrap
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase bookworm "$root" "$@"
cp /etc/hosts /etc/resolv.conf "$root/etc"
git archive --prefix=root/yoke/ HEAD | tar -x -C "$root"
commands=$(awk '/^```/ { if (inside++) exit; next } inside' README.md)

# The mounts belong to a namespace of their own, so they end with it, as does every process.
unshare --mount --pid --fork --kill-child bash -ec '
  mount -t proc proc "$1/proc"
  mount --rbind /dev "$1/dev"
  mount --rbind /sys "$1/sys"
  exec chroot "$1" env -i -C /root/yoke HOME=/root PATH=/usr/sbin:/usr/bin bash -exc "$2"
' fresh_root "$root" "$commands"
