package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/ipam"
)

// Core is what the provider needs of ipam.Service. The benchmark puts one that does nothing
// in its place, to measure what Terraform and the schemas cost by themselves.
type Core interface {
	CreatePool(context.Context, ipam.Definition) (*ipam.Pool, error)
	UpdatePool(context.Context, ipam.Definition) (*ipam.Pool, error)
	DeletePool(ctx context.Context, name, uid string) error
	Pool(ctx context.Context, name string) (*ipam.Pool, error)
	Report(ctx context.Context, name string) (ipam.Report, error)
	Reports(context.Context, ipam.PoolFilter) ([]ipam.Report, error)

	Claim(context.Context, ipam.Request) (ipam.Grant, error)
	Refresh(context.Context, ipam.Held) (ipam.Finding, error)
	Update(context.Context, ipam.Held, ipam.Request) (ipam.Grant, error)
	Release(context.Context, ipam.Held) error
	Find(ctx context.Context, reference string) (ipam.Grant, error)
	List(context.Context, ipam.Filter) ([]ipam.Claim, error)

	Now() time.Time
	Close()
}

// connection is what a configured provider hands to its resources.
type connection struct {
	// core is nil while the store is not known.
	core Core
	// defaults holds owner, namespace and ttl as configured: null, unknown or set.
	defaults object
}

func (c *connection) adopt(providerData any) {
	if configured, ok := providerData.(*connection); ok {
		*c = *configured
	}
}

// isReady refuses to go on without a store. Taking a default in its place would read the wrong one.
func (c *connection) isReady(diags *diag.Diagnostics) bool {
	if c.core == nil {
		diags.AddError("Store is not known yet",
			"The ipam provider's consul, file, key_prefix or timeout depends on a value that is only known after apply, so nothing can be read.\n"+
				"Apply that value first with -target, or take it from a variable.")
	}
	return c.core != nil && !diags.HasError()
}
