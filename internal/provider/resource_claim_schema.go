package provider

import (
	"context"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-ipam/internal/provider/raw"
)

// claimKind is all that sets one claim resource apart from the others.
type claimKind struct {
	kind                  model.Kind
	typeName, description string
	schema                *raw.Schema
	// placedBy names the arguments that say which addresses are wanted.
	placedBy []string
	// sizedBy names those that say how many, and unstored those that only the state remembers.
	sizedBy, unstored []string
	// read adds the resource's own arguments to the request.
	read func(in input, r *model.Request)
	// recall adds the addresses that a state holds.
	recall func(state input, held *model.Held)
	// render adds the resource's own attributes to a state.
	render func(state raw.Object, g *model.Grant)
	// plan fills in the resource's own attributes.
	plan func(p *raw.Plan)
}

var claimKinds = []*claimKind{&nodeGroupKind, &nodeKind, &vipKind, &vipSetKind, &prefixKind}

const claimIdentity raw.Identity = "id"

// claimAttributes are those that every kind has.
var claimAttributes = raw.Attributes{
	"owner":         raw.String.Attr(defaulted, "Who holds the claim. Required here or on the provider."),
	"name":          textType.Attr(raw.Optional, "A name for people and selectors. It is not an identity, and need not be unique."),
	"labels":        labelsType.Attr(raw.Optional, "Labels for people and selectors."),
	"pool":          raw.String.Attr(defaulted, "The pool's name. When unset, a pool is chosen and reported here. Naming another replaces the claim."),
	"pool_selector": labelsType.Attr(raw.Optional, "Labels that the pool must have. Steers new picks only."),
	"namespace":     textType.Attr(defaulted, "Chooses among this namespace's pools if it has any, and else the global ones. Default: the provider's. Steers new picks only."),
	"within":        rangesType.Attr(raw.Optional, "Ranges to pick inside. Each applies to its own family. Steers new picks only."),
	"ttl":           durationType.Attr(defaulted, "A lease, such as `2h` or `7d`, which every update renews. Default: the provider's; `0s` for none."),
	"retain":        durationType.Attr(defaulted, "How long after a destroy the addresses wait for a new claim of the same owner, kind and name, such as `30d`. Needs `name`. Default: the provider's, if there is a name; `0s` for none."),
	"id":            raw.String.Attr(raw.Computed, "The claim's identity, made at create."),
	"status":        raw.String.Attr(raw.Computed, "What the last refresh found: `held`, `expiring`, `expired`, `lost`, `taken`, `imported` or `merging`."),
	"created_at":    raw.String.Attr(raw.Computed, "When the claim was made, by the store's clock."),
	"expires_at":    raw.String.Attr(raw.Computed, "When the lease ends. An expired claim is still held until it is collected."),
	"pool_labels":   raw.StringMap.Attr(raw.Computed, "The pool's labels, as of the last refresh."),
}

func (r *claimResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.typeName
}

func (r *claimResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: r.kind.description, Attributes: raw.Describe[schema.Attribute](r.kind.schema)}
}

func (r *claimResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = claimIdentity.Schema("The claim's id.")
}
