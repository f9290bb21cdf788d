#!/bin/sh
# Usage: pipeline.sh RUN_ID COMMAND...
# Makes a cluster, runs COMMAND with its endpoint in $ENDPOINT, and destroys it.
set -eu
. "$(dirname "$0")/run.sh"

case "${1:-}" in
"" | *[!A-Za-z0-9_-]*)
  echo "usage: $0 RUN_ID COMMAND...; RUN_ID has letters, digits, _ and -" >&2
  exit 2
  ;;
esac
open_run "ci-$1"
shift

trap 'close_run || exit 1' EXIT
trap 'exit 130' INT TERM

tf apply -input=false -auto-approve
ENDPOINT=$(tf output -raw endpoint)
export ENDPOINT
"$@"
