#!/bin/sh
# Prints the metadata.yaml that tells clusterctl which contract a version keeps.
set -eu
major=${1%%.*}
minor=${1#*.}
cat <<METADATA
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
  - { major: $major, minor: ${minor%%.*}, contract: v1beta2 }
METADATA
