package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"

	"terraform-provider-ipam/internal/provider/raw"
)

var consulSchema = raw.NewSchema(raw.Attributes{
	"address":         raw.String.Attr(raw.Optional, "Such as `https://consul.example.com:8501`. Default: `CONSUL_HTTP_ADDR`, or the local agent."),
	"token":           raw.String.Attr(raw.Optional|raw.Sensitive, "The ACL token. Default: `CONSUL_HTTP_TOKEN_FILE` or `CONSUL_HTTP_TOKEN`."),
	"datacenter":      raw.String.Attr(raw.Optional, "Default: the agent's own."),
	"namespace":       raw.String.Attr(raw.Optional, "The Consul Enterprise namespace. Default: `CONSUL_NAMESPACE`."),
	"partition":       raw.String.Attr(raw.Optional, "The Consul Enterprise admin partition. Default: `CONSUL_PARTITION`."),
	"http_auth":       raw.String.Attr(raw.Optional|raw.Sensitive, "`user:password` for HTTP basic authentication. Default: `CONSUL_HTTP_AUTH`."),
	"ca_file":         raw.String.Attr(raw.Optional, "A file with the CA certificate. Default: `CONSUL_CACERT`."),
	"ca_pem":          raw.String.Attr(raw.Optional, "The CA certificate."),
	"cert_file":       raw.String.Attr(raw.Optional, "A file with the client certificate. Default: `CONSUL_CLIENT_CERT`."),
	"cert_pem":        raw.String.Attr(raw.Optional, "The client certificate."),
	"key_file":        raw.String.Attr(raw.Optional, "A file with the client key. Default: `CONSUL_CLIENT_KEY`."),
	"key_pem":         raw.String.Attr(raw.Optional|raw.Sensitive, "The client key."),
	"tls_server_name": raw.String.Attr(raw.Optional, "The name in the server's certificate. Default: `CONSUL_TLS_SERVER_NAME`."),
})

var providerSchema = raw.NewSchema(raw.Attributes{
	"consul":     consulSchema.Type().Attr(raw.Optional, "Keeps the pools in Consul KV. This is the default store. Each argument beats its environment variable."),
	"file":       raw.String.Attr(raw.Optional, "Keeps the pools in this file, which the processes of one machine can share. Conflicts with `consul`. Default: `IPAM_FILE`."),
	"key_prefix": raw.String.Attr(raw.Optional, "The prefix of every key. Default: `IPAM_KEY_PREFIX`, or `ipam`."),
	"owner":      raw.String.Attr(raw.Optional, "The default `owner` of claims: as a rule the cluster's name, one for each state."),
	"namespace":  raw.String.Attr(raw.Optional, "The default `namespace` of claims."),
	"ttl":        raw.String.Attr(raw.Optional, "The default `ttl` of claims."),
	"retain":     raw.String.Attr(raw.Optional, "The default `retain` of claims."),
	"timeout":    raw.String.Attr(raw.Optional, "How long one operation keeps trying. Default: `IPAM_TIMEOUT`, or `2m`."),
})

// Schema describes the provider block.
func (p *Provider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Hands out node addresses, VIPs and prefixes from pools that many states share.",
		Attributes:          raw.Describe[schema.Attribute](providerSchema),
	}
}
