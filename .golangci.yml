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
        core-knows-no-front-end:
          files: ["**/internal/addrs/**", "**/internal/occupancy/**", "**/internal/store/**", "**/internal/ipam/**"]
          deny:
            - { pkg: terraform-provider-ipam/internal/provider, desc: imports point from the front ends to the core }
            - { pkg: terraform-provider-ipam/internal/cli, desc: imports point from the front ends to the core }
            - { pkg: github.com/hashicorp/terraform-plugin, desc: only the provider speaks Terraform }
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
