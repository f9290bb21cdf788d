#!/bin/sh
# Usage: cleanup.sh COMMAND...
# Cleans up after every run whose lease has expired. Schedule it.
# COMMAND is run with the owner as its last argument, and deletes the machines with that tag:
# a killed apply may have made some that its state does not know.
set -eu
. "$(dirname "$0")/run.sh"
: "${1:?give the command that deletes the machines of an owner}"

expired=$(ipam list --pool ci --label made_for=ci-run --expired --csv)
status=0
for owner in $(echo "$expired" | tail -n +2 | cut -d, -f4 | sort -u); do
  # If a step fails, the claims that are left stay held, and the next clean-up tries again.
  open_run "$owner" && "$@" "$owner" && close_run && ipam gc --owner "$owner" --yes || status=1
done
exit $status
