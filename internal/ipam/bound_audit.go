package ipam

import (
	"context"
	"slices"

	"terraform-provider-ipam/internal/model"
)

// BindingAudit is how the objects of one management cluster differ from the store.
type BindingAudit struct {
	// Stale are the bearers for which Bind has something to do or to report.
	Stale []*model.Bearer
	// Unrecorded are those of them whose address the store does not hold for them.
	Unrecorded []*model.Bearer
	// Orphans are the site's claims that have no bearer. Only a person can tell whether their machines still run.
	Orphans []model.Claim
	// Contested counts the bearers whose claim is contested.
	Contested int
}

// siteOwner is an owner as one management cluster knows it. The same name in another is another cluster.
type siteOwner struct{ site, owner string }

// AuditBindings compares all the bearers of a site, or of one of its namespaces, with the store.
// It shows their marks to the witnesses, so that the next write finds out a store that has gone back in time.
func (s *Service) AuditBindings(ctx context.Context, site, namespace string, bearers []model.Bearer) (audit BindingAudit, err error) {
	bySerial := make(map[model.Serial]*model.Bearer, len(bearers))
	for i := range bearers {
		if bearer := &bearers[i]; bearer.Token.IsFor(bearer.Namespace, bearer.Name) {
			s.ledger.Witness(bearer.Mark)
			bySerial[bearer.Token.Serial()] = bearer
		}
	}
	var (
		recorded  = make(map[*model.Bearer]bool, len(bearers))
		unsettled = map[*model.Bearer]bool{}
		contested = map[*model.Bearer]bool{}
		// A restored cluster's claims that are newer than its backup still name the site that it came from.
		cameFrom = map[siteOwner]bool{}
	)
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return audit, err
	}
	strays, err := s.ledger.Claims(ctx, c.Names(), "", "", func(stored *model.Claim) bool {
		bearer := bySerial[stored.ID.Serial()]
		if bearer == nil || !stored.Answers(bearer) {
			return isBound(stored) && (namespace == "" || stored.Namespace == namespace)
		}
		recorded[bearer] = true
		if !isSettled(stored, bearer) {
			unsettled[bearer] = true
		} else if stored.Binding.Holder == bearer.Copy {
			for _, earlier := range stored.Binding.Displaced {
				cameFrom[siteOwner{earlier.Site, stored.Owner}] = true
			}
		}
		if stored.Binding != nil && stored.Binding.Contested {
			contested[bearer] = true
		}
		return false
	})
	// The addresses in a pool that was passed over count as unrecorded, which keeps them from being picked.
	if model.IsFatal(err) {
		return audit, err
	}
	audit.Contested = len(contested)
	audit.Orphans = slices.DeleteFunc(strays, func(c model.Claim) bool {
		return c.Binding.Holder.Site != site && !cameFrom[siteOwner{c.Binding.Holder.Site, c.Owner}]
	})
	for i := range bearers {
		bearer := &bearers[i]
		isUnrecorded := bearer.Address.IsValid() && !recorded[bearer]
		if isUnrecorded {
			audit.Unrecorded = append(audit.Unrecorded, bearer)
		}
		if isUnrecorded || unsettled[bearer] {
			audit.Stale = append(audit.Stale, bearer)
		}
	}
	return audit, nil
}
