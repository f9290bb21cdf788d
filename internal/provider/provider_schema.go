package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
)

// Schema describes the provider block.
func (p *Provider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	optional := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description}
	}
	secret := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Hands out node addresses, VIPs and prefixes from pools that many states share.",
		Attributes: map[string]schema.Attribute{
			"consul": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "Keeps the pools in Consul KV. This is the default store. Each argument beats its environment variable.",
				Attributes: map[string]schema.Attribute{
					"address":         optional("Such as `https://consul.example.com:8501`. Default: `CONSUL_HTTP_ADDR`, or the local agent."),
					"token":           secret("The ACL token. Default: `CONSUL_HTTP_TOKEN_FILE` or `CONSUL_HTTP_TOKEN`."),
					"datacenter":      optional("Default: the agent's own."),
					"namespace":       optional("The Consul Enterprise namespace. Default: `CONSUL_NAMESPACE`."),
					"partition":       optional("The Consul Enterprise admin partition. Default: `CONSUL_PARTITION`."),
					"http_auth":       secret("`user:password` for HTTP basic authentication. Default: `CONSUL_HTTP_AUTH`."),
					"ca_file":         optional("A file with the CA certificate. Default: `CONSUL_CACERT`."),
					"ca_pem":          optional("The CA certificate."),
					"cert_file":       optional("A file with the client certificate. Default: `CONSUL_CLIENT_CERT`."),
					"cert_pem":        optional("The client certificate."),
					"key_file":        optional("A file with the client key. Default: `CONSUL_CLIENT_KEY`."),
					"key_pem":         secret("The client key."),
					"tls_server_name": optional("The name in the server's certificate. Default: `CONSUL_TLS_SERVER_NAME`."),
				},
			},
			"file":       optional("Keeps the pools in this file, which the processes of one machine can share. Conflicts with `consul`. Default: `IPAM_FILE`."),
			"key_prefix": optional("The prefix of every key. Default: `IPAM_KEY_PREFIX`, or `ipam`."),
			"owner":      optional("The default `owner` of claims: as a rule the cluster's name, one for each state."),
			"namespace":  optional("The default `namespace` of claims."),
			"ttl":        optional("The default `ttl` of claims."),
			"timeout":    optional("How long one operation keeps trying. Default: `IPAM_TIMEOUT`, or `2m`."),
		},
	}
}
