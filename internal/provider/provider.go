// Package provider is the Terraform and OpenTofu face of package ipam. It translates, and
// holds the plan logic; every rule about addresses is the core's.
//
// The claim resources share the lifecycle in resource_claim.go, and each resource_KIND.go holds
// what sets one apart. They work on Terraform's values directly: see package raw.
package provider

import (
	"context"
	"sync"
	"sync/atomic"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/provider/raw"
)

// Opener returns the core for the configured settings.
type Opener func(connect.Settings) (Core, error)

// Provider serves the resources. Close it at exit, which ends its Consul session.
type Provider struct {
	version string
	open    Opener

	configured atomic.Pointer[connection]

	mutex  sync.Mutex
	opened []Core
}

var (
	_ provider.ProviderWithListResources  = (*Provider)(nil)
	_ provider.ProviderWithValidateConfig = (*Provider)(nil)
)

// New returns a provider.
func New(version string, open Opener) *Provider { return &Provider{version: version, open: open} }

// Close closes every core that was opened.
func (p *Provider) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, core := range p.opened {
		core.Close()
	}
	p.opened = nil
}

// Metadata names the provider.
func (p *Provider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "ipam", p.version
}

// ValidateConfig reports what is wrong in the provider block itself.
func (p *Provider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	readSettings(inputOf(providerSchema.Object(req.Config.Raw), &resp.Diagnostics))
}

// Configure prepares the store. It sends nothing.
func (p *Provider) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	in := inputOf(providerSchema.Object(req.Config.Raw), &resp.Diagnostics)
	settings := readSettings(in)
	if resp.Diagnostics.HasError() {
		return
	}
	c := &connection{defaults: raw.Values{"owner": in.Get("owner"), "namespace": in.Get("namespace"), "ttl": in.Get("ttl"), "retain": in.Get("retain")}, checks: &planChecks{}}
	if in.IsKnown("consul", "file", "key_prefix", "timeout") {
		core, err := p.open(settings)
		if err != nil {
			in.report(err)
			return
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		c.core, p.opened = core, append(p.opened, core)
		in.report(c.checks.start(core))
	}
	p.configured.Store(c)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = c, c, c
}

func readSettings(in input) connect.Settings {
	in.owner()
	in.text("namespace")
	in.duration("ttl")
	in.duration("retain")
	settings := connect.Settings{
		Via:       model.MadeByTerraform,
		File:      parsed(in, "file", func(file string) (string, error) { return file, nil }),
		KeyPrefix: parsed(in, "key_prefix", model.CleanKeyPrefix),
		Timeout:   parsed(in, "timeout", connect.ParseTimeout),
	}
	if in.IsSet("consul") {
		settings.Consul = readConsul(in.Get("consul"), in.diags)
	}
	in.check("file", settings.Check())
	return settings
}

func readConsul(v raw.Value, diags *diag.Diagnostics) *connect.Consul {
	in := input{Object: consulSchema.Object(v), around: new(path.Root("consul")), diags: diags}
	return &connect.Consul{
		// An empty address, as from an output that is not set yet, must not mean the local agent.
		Address: parsed(in, "address", func(address string) (string, error) { return address, nil }),
		Token:   in.String("token"), HTTPAuth: in.String("http_auth"),
		Datacenter: in.String("datacenter"), Namespace: in.String("namespace"), Partition: in.String("partition"),
		CAFile: in.String("ca_file"), CAPEM: in.String("ca_pem"),
		CertFile: in.String("cert_file"), CertPEM: in.String("cert_pem"),
		KeyFile: in.String("key_file"), KeyPEM: in.String("key_pem"),
		TLSServerName: in.String("tls_server_name"),
	}
}

// Resources lists the pool and the claims.
func (p *Provider) Resources(context.Context) []func() resource.Resource {
	resources := []func() resource.Resource{func() resource.Resource { return &poolResource{} }}
	for _, kind := range claimKinds {
		resources = append(resources, func() resource.Resource { return &claimResource{kind: kind} })
	}
	return resources
}

// ListResources lists what `terraform query` can find.
func (p *Provider) ListResources(context.Context) []func() list.ListResource {
	resources := []func() list.ListResource{func() list.ListResource { return &poolResource{} }}
	for _, kind := range claimKinds {
		resources = append(resources, func() list.ListResource { return &claimResource{kind: kind} })
	}
	return resources
}

// DataSources lists the data sources.
func (p *Provider) DataSources(context.Context) []func() datasource.DataSource {
	var sources []func() datasource.DataSource
	for _, q := range []query{poolQuery, poolsQuery, claimsQuery} {
		sources = append(sources, func() datasource.DataSource { return &dataSource{query: q} })
	}
	return sources
}
