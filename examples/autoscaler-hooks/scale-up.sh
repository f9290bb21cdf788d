#!/bin/sh
# Usage: scale-up.sh NODE. Safe to run again: the same name gets the same address.
set -eu

# In two steps, since `eval "$(ipam ...)"` would hide a failure. Exit code 3 means a full pool or quota.
facts=$(ipam claim node --pool workers --owner "$CLUSTER" --name "$1" --env)
eval "$facts"

# If this fails the machine may exist all the same, so its address is left for reconcile.sh.
"$(dirname "$0")/cloud.sh" create "$1" "$IPAM_ADDRESS_CIDR" "$IPAM_GATEWAY" "$IPAM_DNS_SERVERS"
