package provider

import (
	"context"
	"maps"
	"net/netip"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// shape is all that sets one claim resource apart from the others.
type shape struct {
	kind                  model.Kind
	typeName, description string
	attributes            func() attributes
	// read adds the resource's own arguments to the request.
	read func(in input, r *model.Request)
	// blocks returns the addresses that a state holds.
	blocks func(state input) []netip.Prefix
	// render adds the resource's own attributes to a state.
	render func(state object, g *model.Grant)
	// plan fills in the resource's own attributes.
	plan func(p *planning)
}

var shapes = []*shape{&nodeShape, &vipShape, &setShape, &prefixShape}

func (r *claimResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.shape.typeName
}

func (r *claimResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	all := attributes{
		"owner":         fromEither.text("Who holds the claim. Required here or on the provider."),
		"name":          fromUser.text("A name for people and selectors. It is not an identity, and need not be unique."),
		"labels":        fromUser.labels("Labels for people and selectors."),
		"pool":          fromEither.text("The pool's name. When unset, a pool is chosen and reported here. Naming another replaces the claim."),
		"pool_selector": fromUser.labels("Labels that the pool must have. Steers new picks only."),
		"namespace":     fromEither.text("Chooses among this namespace's pools if it has any, and else the global ones. Default: the provider's. Steers new picks only."),
		"within":        fromUser.texts("Ranges to pick inside. Each applies to its own family. Steers new picks only."),
		"ttl":           fromEither.text("A lease, such as `2h` or `7d`, which every update renews. Default: the provider's; `0s` for none."),
		"id":            fromProvider.text("The claim's identity, made at create."),
		"status":        fromProvider.text("What the last refresh found: `held`, `expiring`, `expired`, `lost` or `taken`."),
		"created_at":    fromProvider.text("When the claim was made, by the store's clock."),
		"expires_at":    fromProvider.text("When the lease ends. An expired claim is still held until it is collected."),
		"pool_labels":   fromProvider.labels("The pool's labels, as of the last refresh."),
	}
	maps.Copy(all, r.shape.attributes())
	resp.Schema = schema.Schema{MarkdownDescription: r.shape.description, Attributes: all}
}

func (r *claimResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityOf("id", "The claim's id.")
}
