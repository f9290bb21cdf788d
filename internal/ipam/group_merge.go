package ipam

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// FindGroup returns the group that a reference names, as Find does. It also takes node claims of
// one pool and owner, joined by commas: those stay as they are until the next Update merges them.
func (s *Service) FindGroup(ctx context.Context, reference string) (model.Grant, error) {
	references := strings.FieldsFunc(reference, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if err := model.CheckEntries("id", len(references)); err != nil {
		return model.Grant{}, err
	}
	if len(references) == 0 {
		references = []string{reference}
	}
	grants := make([]model.Grant, len(references))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range grants {
		group.Go(func() (err error) {
			grants[i], err = s.Find(groupCtx, references[i])
			return err
		})
	}
	if err := group.Wait(); err != nil || (len(grants) == 1 && grants[0].IsGroup()) {
		return grants[0], err
	}
	first, names := grants[0], map[string]bool{}
	var members []*model.Claim
	for i := range grants {
		c := &grants[i].Claim
		if why := whyNoMember(c, &first.Claim, names); why != "" {
			return model.Grant{}, model.Invalid("id", "The %s cannot join this group: %s.", c.Describe(), why)
		}
		names[c.Name], members, first.Merging = true, append(members, c), append(first.Merging, c.ID)
	}
	first.Claim = *merged(&first.Claim, members)
	return first, nil
}

func whyNoMember(c, first *model.Claim, names map[string]bool) string {
	switch {
	case c.Kind != model.KindNode || c.IsRetained():
		return "only node claims that are held can"
	case len(c.Blocks) > 1:
		return "it has both families, and a group has one. Drop its second family first"
	case c.ID.Pool() != first.ID.Pool() || c.Owner != first.Owner || c.Blocks[0].Addr().Is4() != first.Blocks[0].Addr().Is4():
		return "its pool, owner or family is not that of claim " + first.ID.String()
	case c.Name == "" || names[c.Name]:
		return "each needs a name of its own, which becomes its node's"
	}
	return ""
}

// merged returns the group that the claims will be, with the id and the settings of the first.
func merged(first *model.Claim, claims []*model.Claim) *model.Claim {
	group, blocks := *first, map[string]netip.Prefix{}
	for _, c := range claims {
		maps.Copy(blocks, c.NodeBlocks())
	}
	if !first.IsGroup() {
		group.Kind, group.Name, group.Family = model.KindNodeGroup, "", addrs.FamilyOf(first.Blocks[0].Addr())
	}
	group.Nodes, group.Blocks = slices.SortedFunc(maps.Keys(blocks), model.CompareNatural), nil
	for _, node := range group.Nodes {
		group.Blocks = append(group.Blocks, blocks[node])
	}
	return &group
}

// storedAs returns the record of what a holder remembers, or nil. Claims that are being merged count as one.
func storedAs(v *ledger.View, held model.Held) (*model.Claim, error) {
	if err := v.Prefetch(held.Merging); err != nil {
		return nil, err
	}
	stored, err := v.Claim(held.ID)
	if stored == nil || len(held.Merging) == 0 {
		return stored, err
	}
	var claims []*model.Claim
	for _, id := range held.Merging {
		claim, err := v.Claim(id)
		if err != nil {
			return nil, err
		}
		if claim != nil && claim.Owner == stored.Owner && !claim.IsRetained() {
			claims = append(claims, claim)
		}
	}
	return merged(stored, claims), nil
}

// releaseUnmerged frees the imported claims that the group has no node for, as if those nodes had left it.
func (s *Service) releaseUnmerged(ctx context.Context, g *regrouping) error {
	left, err := s.ledger.Lookup(ctx, g.held.Merging)
	for i := 0; err == nil && i < len(left); i++ {
		if left[i].ID == g.id {
			continue
		}
		_, err = s.ledger.Update(ctx, ledger.Change{ID: left[i].ID, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
			if stored == nil || stored.Owner != g.held.Owner {
				return nil
			}
			return remove(tx, stored, nil, model.EventReleased, model.RestAfterRemoval)
		}})
	}
	return err
}
