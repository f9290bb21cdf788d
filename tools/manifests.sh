#!/bin/sh
# Writes the controller's generated files below a directory, laid out as in the checkout.
set -eu
out=$1
cd "$(dirname "$0")/.."

api=internal/controller/api
manager=internal/controller/config/manager.yaml
release=$out/examples/cluster-api
mkdir -p "$release"

for package in v1alpha1 incluster; do
	controller-gen object paths="./$api/$package" output:dir="$out/$api/$package"
done

{
	echo "# Written by \`make manifests\` from $api and $manager."
	controller-gen crd paths="./$api/v1alpha1" output:stdout
	echo ---
	cat "$manager"
} >"$release/ipam-components.yaml"

sh tools/metadata.sh "$(sed -n 's/.*image: .*://p' "$manager")" >"$release/metadata.yaml"
