#!/bin/sh
# Runs until stopped, and frees the addresses of machines that went without scale-down.sh.
set -eu

export CLOUD="$(dirname "$0")/cloud.sh"
exec ipam reconcile --owner "$CLUSTER" --live-command '"$CLOUD" list' --every "${EVERY:-5m}" --yes
