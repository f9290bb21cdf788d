#!/bin/sh
# Usage: scale-down.sh NODE. The machine goes first, and then its address.
set -eu

"$(dirname "$0")/cloud.sh" delete "$1"
ipam release --owner "$CLUSTER" --kind node --name "$1"
