#!/bin/sh
# Stands in for your cloud's CLI: a machine is a file in the folder $MACHINES.
set -eu
cd "$MACHINES"

case "$1" in
create) echo "address=$3 gateway=$4 dns=$5" >"./$2" ;;
delete) rm -f "./$2" ;;
list) ls ;; # every VM of the cluster, in any state, one name a line
*) exit 2 ;;
esac
