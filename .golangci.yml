version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        below-the-faces:
          files: ["**/internal/addrs/**", "**/internal/store/**", "**/internal/model/**", "**/internal/occupancy/**", "**/internal/witness/**", "**/internal/ledger/**", "**/internal/ipam/**", "**/internal/connect/**", "**/internal/inputs/**", "**/internal/report/**", "**/internal/mirror/**", "**/internal/render/**", "!$test"]
          deny:
            - { pkg: terraform-provider-ipam/internal/provider, desc: imports point down }
            - { pkg: terraform-provider-ipam/internal/cli, desc: imports point down }
            - { pkg: terraform-provider-ipam/internal/web, desc: imports point down }
            - { pkg: terraform-provider-ipam/internal/controller, desc: imports point down }
        below-the-use-cases:
          files: ["**/internal/addrs/**", "**/internal/store/**", "**/internal/model/**", "**/internal/occupancy/**", "**/internal/witness/**", "**/internal/ledger/**", "**/internal/inputs/**", "!$test"]
          deny:
            - { pkg: terraform-provider-ipam/internal/ipam, desc: imports point down }
            - { pkg: terraform-provider-ipam/internal/connect, desc: imports point down }
            - { pkg: terraform-provider-ipam/internal/report, desc: imports point down }
        below-the-ledger:
          files: ["**/internal/addrs/**", "**/internal/store/**", "**/internal/model/**", "**/internal/occupancy/**", "**/internal/witness/**", "**/internal/inputs/**", "**/internal/report/**", "!$test"]
          deny:
            - { pkg: terraform-provider-ipam/internal/ledger, desc: imports point down }
        pure-rules:
          files: ["**/internal/addrs/**", "**/internal/model/**", "!$test"]
          deny:
            - { pkg: terraform-provider-ipam/internal/store, desc: the rules need no store }
            - { pkg: terraform-provider-ipam/internal/occupancy, desc: the rules need no store }
            - { pkg: terraform-provider-ipam/internal/witness, desc: the rules need no store }
            - { pkg: terraform-provider-ipam/internal/inputs, desc: the rules need no store }
        faces-go-through-ipam:
          files: ["**/internal/provider/**", "**/internal/cli/**", "**/internal/web/**", "**/internal/mirror/**", "**/internal/render/**", "**/internal/controller/**", "!$test"]
          deny:
            - { pkg: terraform-provider-ipam/internal/ledger, desc: a face calls the use cases }
            - { pkg: terraform-provider-ipam/internal/occupancy, desc: a face calls the use cases }
            - { pkg: terraform-provider-ipam/internal/store/bolt, desc: a face calls the use cases }
            - { pkg: terraform-provider-ipam/internal/store/consul, desc: a face calls the use cases }
        only-the-provider-speaks-terraform:
          files: ["**/internal/addrs/**", "**/internal/store/**", "**/internal/model/**", "**/internal/occupancy/**", "**/internal/witness/**", "**/internal/ledger/**", "**/internal/ipam/**", "**/internal/connect/**", "**/internal/inputs/**", "**/internal/report/**", "**/internal/cli/**", "**/internal/web/**", "**/internal/mirror/**", "**/internal/render/**", "**/internal/controller/**", "!$test"]
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin, desc: only the provider speaks Terraform }
        only-the-controller-speaks-kubernetes:
          files: ["**/internal/addrs/**", "**/internal/store/**", "**/internal/model/**", "**/internal/occupancy/**", "**/internal/witness/**", "**/internal/ledger/**", "**/internal/ipam/**", "**/internal/connect/**", "**/internal/inputs/**", "**/internal/report/**", "**/internal/cli/**", "**/internal/web/**", "**/internal/mirror/**", "**/internal/render/**", "**/internal/provider/**", "!$test"]
          deny:
            - { pkg: k8s.io, desc: the provider must stay small }
            - { pkg: sigs.k8s.io, desc: the provider must stay small }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
