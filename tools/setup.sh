#!/bin/sh
# Installs each named program that is not on PATH into .tools/bin, without root.
# NAME:1.2 also installs it when the one on PATH is older than 1.2.
# Delete .tools to start again.
# Programs come from conda-forge where micromamba is present, and otherwise from
# their makers; HAProxy, keepalived, Chromium, promtool and named-checkzone come from
# the system's apt sources.
set -eu

# Versions for the makers' releases. From conda-forge the newest build is taken.
: "${CONSUL_VERSION:=1.21.5}"
: "${TERRAFORM_VERSION:=1.15.5}"
: "${OPENTOFU_VERSION:=1.11.5}"
: "${OPENSTACK_VERSION:=3.0.0}"
: "${KUBERNETES_VERSION:=1.34.3}"
: "${ETCD_VERSION:=3.6.5}"
# Pinned everywhere, since a newer linter has new findings.
golangci_lint_version=2.12.2

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
bin=$tools/bin
PATH=$bin:$PATH:/usr/sbin

fail() {
	echo "setup: $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

# is_at_least PROGRAM VERSION
is_at_least() {
	found=$(CHECKPOINT_DISABLE=1 "$1" --version 2>/dev/null | grep -Eo '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
	printf '%s\n' "$2" "$found" | sort -V -c 2>/dev/null
}

from_conda_forge() {
	case $1 in
	tofu) package=opentofu ;;
	kube-*) package=kubernetes-server ;;
	kubectl) package=kubernetes-client ;;
	golangci-lint) package=$1=$golangci_lint_version ;;
	*) package=$1 ;;
	esac
	prefix=$tools/conda/$1
	rm -rf "$prefix"
	mkdir -p "$tools/mamba"
	# micromamba writes to its home, so it gets one here; the user's proxy settings still apply.
	[ ! -f "$HOME/.condarc" ] || export CONDARC="${CONDARC:-$HOME/.condarc}"
	env HOME="$tools/mamba" MAMBA_ROOT_PREFIX="$tools/mamba" \
		micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" ||
		fail "micromamba could not install $package; put $1 on PATH yourself"
	installed=$(find "$prefix" -type f \( -path "*/bin/$1" -o -name "$1_v*" \) | head -n 1)
	[ -n "$installed" ] || fail "conda-forge's $package has no program named $1"
	ln -sf "$installed" "$bin/$1"
}

# from_github PROGRAM REPOSITORY VERSION
from_github() {
	archive=$1_$3_$(go env GOHOSTOS)_$(go env GOHOSTARCH).zip
	sums=$1_$3_SHA256SUMS
	for file in "$archive" "$sums"; do
		download --output "$scratch/$file" "https://github.com/$2/releases/download/v$3/$file"
	done
	(cd "$scratch" && grep " $archive\$" "$sums" | shasum --algorithm 256 --check --status) ||
		fail "$archive does not match its published checksum"
	unzip -q "$scratch/$archive" "$1*" -d "$scratch/unpacked"
	mv "$scratch/unpacked/$1"* "$bin/$1"
}

from_hashicorp() {
	go run github.com/hashicorp/hc-install/cmd/hc-install@v0.10.0 install -version "$2" -path "$scratch" "$1"
	mv "$scratch/$1" "$bin/$1"
}

download() { curl --fail --silent --show-error --location "$@"; }

# Kubernetes publishes its servers for Linux only.
from_kubernetes() {
	url=https://dl.k8s.io/release/v$KUBERNETES_VERSION/bin/$(go env GOHOSTOS)/$(go env GOHOSTARCH)/$1
	download --output "$scratch/$1" "$url"
	echo "$(download "$url.sha256")  $scratch/$1" | shasum --algorithm 256 --check --status ||
		fail "$1 does not match its published checksum"
	install -m 0755 "$scratch/$1" "$bin/$1"
}

from_etcd() {
	url=https://github.com/etcd-io/etcd/releases/download/v$ETCD_VERSION
	folder=etcd-v$ETCD_VERSION-linux-$(go env GOHOSTARCH)
	download --output "$scratch/$folder.tar.gz" "$url/$folder.tar.gz"
	(cd "$scratch" && download "$url/SHA256SUMS" | grep " $folder.tar.gz\$" | shasum --algorithm 256 --check --status) ||
		fail "$folder.tar.gz does not match its published checksum"
	tar -xzf "$scratch/$folder.tar.gz" -C "$bin" --strip-components 1 "$folder/etcd"
}

from_makers() {
	case $1 in
	kube*) from_kubernetes "$1" ;;
	etcd) from_etcd ;;
	consul) from_hashicorp consul "$CONSUL_VERSION" ;;
	terraform) from_hashicorp terraform "$TERRAFORM_VERSION" ;;
	tofu) from_github tofu opentofu/opentofu "$OPENTOFU_VERSION" ;;
	terraform-provider-openstack) from_github "$1" "$1/$1" "$OPENSTACK_VERSION" ;;
	golangci-lint) GOBIN=$bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version" ;;
	goreleaser) GOBIN=$bin go install github.com/goreleaser/goreleaser/v2@v2.11.2 ;;
	actionlint) GOBIN=$bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
	*) fail "no way to install $1 is known" ;;
	esac
}

private_apt() {
	apt-get -qq -o Dir::State::lists="$scratch/lists" -o Dir::Cache="$scratch" -o Debug::NoLocking=true \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

# from_apt PROGRAM PACKAGE PATH
# The packages are unpacked, not installed, so no service starts.
from_apt() {
	have apt-get || fail "install $1 with your package manager and run this again (the example tests need it, and Linux)"
	mkdir -p "$scratch/lists/partial" "$scratch/archives/partial" "$tools/apt"
	private_apt update
	private_apt install --download-only --no-install-recommends "$2"
	for package in "$scratch"/archives/*.deb; do
		dpkg-deb --extract "$package" "$tools/apt"
	done
	cat >"$bin/$1" <<-WRAPPER
		#!/bin/sh
		root=\$(dirname "\$0")/../apt
		LD_LIBRARY_PATH=\$(printf '%s:' "\$root"/lib/*-linux-* "\$root"/usr/lib/*-linux-* "\$root"/usr/lib/*-linux-*/pulseaudio)\$root/usr/lib exec "\$root/$3" "\$@"
	WRAPPER
	chmod +x "$bin/$1"
}

for wanted; do
	program=${wanted%:*}
	# Our own copy is not asked for its version, which some conda-forge builds do not know.
	[ ! -x "$bin/$program" ] || continue
	if have "$program" && { [ "$wanted" = "$program" ] || is_at_least "$program" "${wanted#*:}"; }; then
		continue
	fi
	echo "Installing $program into .tools/bin" >&2
	mkdir -p "$bin"
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	case $program in
	haproxy | keepalived) from_apt "$program" "$program" "usr/sbin/$program" ;;
	promtool) from_apt promtool prometheus usr/bin/promtool ;; # conda-forge's prometheus lacks it
	chromium) from_apt chromium chromium usr/lib/chromium/chromium ;;
	named-checkzone) from_apt named-checkzone bind9-utils usr/bin/named-checkzone ;;
	# Pinned, since it writes files that are checked in.
	controller-gen) GOBIN=$bin go install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 ;;
	*) if have micromamba; then from_conda_forge "$program"; else from_makers "$program"; fi ;;
	esac
	rm -rf "$scratch"
done
