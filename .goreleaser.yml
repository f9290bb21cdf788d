# File names follow the Terraform Registry's rules, which mirrors share.
version: 2
project_name: terraform-provider-ipam

builds:
  - id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: controller
    main: ./internal/cmd/ipam-controller
    binary: ipam-controller
    targets: [linux_amd64, linux_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - go run ./tools/image -binary "{{ .Path }}" -arch {{ .Arch }} -version {{ .Version }} -output dist/ipam-controller_{{ .Version }}_{{ .Os }}_{{ .Arch }}.oci.tar
        # The manifests of a release name its own image. Each target writes the same bytes.
        - sh -c 'sed "s/ipam-controller:[0-9].*/ipam-controller:{{ .Version }}/" examples/cluster-api/ipam-components.yaml >dist/ipam-components.yaml'
        - sh -c 'sh tools/metadata.sh {{ .Version }} >dist/metadata.yaml'

archives:
  - id: provider
    ids: [provider]
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
  - id: controller
    ids: [controller]
    formats: [tar.gz]
    name_template: "ipam-controller_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

# The Registry reads this file, so it lists the provider alone.
checksum:
  ids: [provider]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files:
    - &manifest
      glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  extra_files:
    - *manifest
    - glob: dist/*.oci.tar
    - glob: dist/ipam-components.yaml
    - glob: dist/metadata.yaml
    - glob: examples/cluster-api/in-cluster-pools.yaml

# `make dist` sets VERSION. A pre-release suffix would hide the build from a plain `init`.
snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true
