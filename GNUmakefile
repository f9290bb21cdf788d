# Each target installs the programs it needs and lacks into .tools/ (see tools/setup.sh).

VERSION ?= $(patsubst v%,%,$(or $(shell git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null),v0.1.0))
BINDIR ?= $(HOME)/.local/bin
PLUGINDIR ?= $(HOME)/.terraform.d/plugins
STORE ?= file
PACKAGES ?= ./...

# The settings of a release, used everywhere so that all targets share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
export PATH := $(CURDIR)/.tools/bin:$(PATH):/usr/sbin
export CHECKPOINT_DISABLE := 1

name := terraform-provider-ipam
plugin := $(PLUGINDIR)/terraform.local/ipam/ipam/$(VERSION)/$(shell go env GOOS)_$(shell go env GOARCH)
need := sh tools/setup.sh
# The tests and the docs cover list resources, which came with Terraform 1.14.
terraform := terraform:1.14
tofu := tofu:1.11
goreleaser := goreleaser:2.8
kubernetes := etcd kube-apiserver kube-controller-manager kubectl controller-gen
# Through env, because make 3.81 (macOS) ignores an exported PATH when it looks for a program itself.
run := env
concurrent := ./internal/store/... ./internal/witness ./internal/ledger/... ./internal/ipam ./internal/mirror
tfplugindocs := go run github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0

.PHONY: build demo demo-web test race lint install dist docs docs-check chaos bench help
.PHONY: demo-cluster-api manifests manifests-check bench-controller
.NOTPARALLEL:

build: ## Build bin/ipam, which is both the provider and the command
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/ipam .

demo: ## Apply a platform and two clusters; STORE=consul runs it on a local Consul agent
	@$(need) terraform tofu $(filter consul,$(STORE))
	@go run ./tools/demo -store '$(STORE)'

demo-cluster-api: ## Scale a Cluster API cluster up and down beside a Terraform cluster, on loopback
	@$(need) consul terraform $(kubernetes)
	@go run ./tools/demo-cluster-api

demo-web: ## Serve the web page on a store with six weeks of history
	@go run ./tools/demo-web $(ARGS)

# -count=1, because Go's test cache cannot see the binary and the programs that tests run.
test: ## Run every test; narrow with PACKAGES=./internal/ipam ARGS='-run Lease'
	@$(need) consul $(terraform) $(tofu) terraform-provider-openstack $(goreleaser) $(kubernetes) haproxy keepalived chromium named-checkzone promtool
	go test -count=1 -timeout 30m $(PACKAGES) $(ARGS)

race: ## Test the packages that start goroutines with the race detector, which needs a C compiler
	@$(need) consul
	CGO_ENABLED=1 go test -race -count=1 -timeout 30m $(concurrent) $(ARGS)

lint: ## Lint the Go code and the workflows
	@$(need) golangci-lint:2.12 actionlint
	$(run) golangci-lint run $(PACKAGES)
	$(run) actionlint .github/workflows/*.yml

install: build ## Install the provider for Terraform and OpenTofu, and the ipam command
	@mkdir -p '$(plugin)' '$(BINDIR)'
	install -m 0755 bin/ipam '$(plugin)/$(name)_v$(VERSION)'
	install -m 0755 bin/ipam '$(BINDIR)/ipam'
	@case ":$$PATH:" in *':$(BINDIR):'*) ;; *) echo 'Add $(BINDIR) to PATH to run ipam.' ;; esac

dist: ## Write release archives, checksums, manifests and the controller's images into dist/
	@$(need) $(goreleaser)
	VERSION='$(VERSION)' goreleaser release --snapshot --clean --skip=sign $(ARGS)
	cp terraform-registry-manifest.json 'dist/$(name)_$(VERSION)_manifest.json'

docs: ## Generate docs/ from templates/, examples/ and the schemas
	@$(need) $(terraform)
	$(tfplugindocs) generate --provider-name ipam

docs-check: ## Fail if docs/ is not what `make docs` would write
	@$(need) $(terraform)
	@rm -rf .tools/docs
	$(tfplugindocs) generate --provider-name ipam --rendered-website-dir .tools/docs >/dev/null
	@diff -ru docs .tools/docs || { echo 'docs/ is out of date: run `make docs`.'; exit 1; }

manifests: ## Generate the controller's CRDs, deep copies and release manifests
	@$(need) controller-gen
	sh tools/manifests.sh .

manifests-check: ## Fail if those are not what `make manifests` would write
	@$(need) controller-gen
	@rm -rf .tools/manifests
	sh tools/manifests.sh .tools/manifests
	@cd .tools/manifests && for file in $$(find . -type f); do \
		diff -u "../../$$file" "$$file" || { echo "$$file is out of date: run \`make manifests\`."; exit 1; }; done

chaos: ## Run the long fault tests, without and with snapshot restores; ARGS=-h lists their flags
	@$(need) consul
	go run ./tools/chaos $(ARGS)
	go run ./tools/chaos -operations 20000 -faults 60 -restores 10 $(ARGS)

bench: ## Run the benchmarks; ARGS=-h lists their flags
	@$(need) consul terraform tofu haproxy
	go run ./tools/bench $(ARGS)

bench-controller: ## Run the controller's benchmark; ARGS=-h lists its flags
	@$(need) consul $(kubernetes)
	go run ./tools/bench/controller $(ARGS)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-18s%s\n", $$1, $$2 }' GNUmakefile
