package provider

import (
	"context"
	"time"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/provider/raw"
)

// Core is what the provider needs of ipam.Service. The benchmark puts one that does nothing
// in its place, to measure what Terraform and the schemas cost by themselves.
type Core interface {
	CreatePool(context.Context, model.Definition) (*model.Pool, error)
	UpdatePool(context.Context, model.Definition) (*model.Pool, error)
	DeletePool(ctx context.Context, name, uid string) error
	Pool(ctx context.Context, name string) (*model.Pool, error)
	Report(ctx context.Context, name string) (model.Report, error)
	Reports(context.Context, model.PoolFilter) ([]model.Report, error)

	Claim(context.Context, model.Request) (model.Grant, error)
	Refresh(context.Context, model.Held) (model.Finding, error)
	Update(context.Context, model.Held, model.Request) (model.Grant, error)
	Release(context.Context, model.Held) error
	Find(ctx context.Context, reference string) (model.Grant, error)
	FindGroup(ctx context.Context, reference string) (model.Grant, error)
	Records(context.Context, model.Filter) ([]model.Claim, error)
	List(context.Context, model.Filter) ([]model.Claim, error)

	Forecast() *ipam.Forecast

	Now() time.Time
	Close()
}

// connection is what a configured provider hands to its resources.
type connection struct {
	// core is nil while the store is not known.
	core Core
	// defaults holds owner, namespace, ttl and retain as configured: null, unknown or set.
	defaults raw.Values
	checks   *planChecks
}

func (c *connection) configure(providerData any) {
	if configured, ok := providerData.(*connection); ok {
		*c = *configured
	}
}

// isReadyToWrite is isReady for an apply.
func (c *connection) isReadyToWrite(diags *diag.Diagnostics) bool {
	if c.checks != nil {
		c.checks.stop()
	}
	return c.isReady(diags)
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
