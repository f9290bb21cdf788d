package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

type protocolServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

// server is the framework's, with one shortcut. Most claims in a plan do not change, and the
// framework's walks over their attributes would take a third of the provider's CPU.
type server struct {
	protocolServer
	provider *Provider
}

// Server returns the provider's side of the plugin protocol.
func (p *Provider) Server() tfprotov6.ProviderServer {
	return server{providerserver.NewProtocol6(p)().(protocolServer), p}
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if s.changesNothing(req) {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.PriorState, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity}, nil
	}
	return s.protocolServer.PlanResourceChange(ctx, req)
}

func (s server) changesNothing(req *tfprotov6.PlanResourceChangeRequest) bool {
	configured := s.provider.configured.Load()
	for _, kind := range claimKinds {
		if kind.typeName != req.TypeName || configured == nil {
			continue
		}
		var resp resource.ModifyPlanResponse
		if p := kind.schema.PlanUpdate(req.Config, req.PriorState, &resp); p != nil {
			(&claimResource{*configured, kind}).plan(p)
			return len(resp.Diagnostics) == 0 && !p.ChangesAnything()
		}
	}
	return false
}
