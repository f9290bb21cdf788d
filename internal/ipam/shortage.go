package ipam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// need is what a pick was looking for: a number of single addresses, or one prefix.
type need struct{ singles, prefixLength int }

// shortage is why one pool could not serve a pick. It travels as the cause of an ErrNoIPs.
type shortage struct {
	pool *model.Pool
	// wanted completes the sentence "The pool has no …".
	wanted string
	family addrs.Family
	need   need
	usage  model.Usage
	// nextFree is when the first cooling address can be picked again.
	nextFree time.Time
}

func (s *shortage) Error() string {
	return fmt.Sprintf("Pool %q has no %s: %s of %s are held", s.pool.Name, s.wanted, s.usage.Used, s.usage.Total)
}

func shortageIn(v *ledger.View, spec *model.Spec, family addrs.Family, n need) error {
	s := &shortage{pool: v.Pool(), family: family, need: n, wanted: "free " + family.Title() + " address"}
	switch {
	case spec.Kind == model.KindPrefix:
		s.wanted = fmt.Sprintf("free %s /%d", family.Title(), n.prefixLength)
	case n.singles > 1 && spec.Contiguous:
		s.wanted = fmt.Sprintf("%d free %s addresses in a row", n.singles, family.Title())
	case n.singles > 1:
		s.wanted = fmt.Sprintf("%d free %s addresses", n.singles, family.Title())
	}
	if spec.Kind.Role() != model.KindNode && spec.Kind != model.KindPrefix && family == addrs.IPv4 {
		s.wanted += " for VIPs (which skip .0 and .255)"
	}
	if within := spec.Within.Set().Of(family); len(within) > 0 {
		s.wanted += " within " + within.String()
	}
	var err error
	if s.usage, _, err = v.Usage(v.Pool().CountedFor(spec.Kind).Of(family)); err != nil {
		return err
	}
	cooling, err := v.Cooling(v.Pool().Allowed(spec, family))
	for _, r := range cooling {
		if s.nextFree.IsZero() || r.CoolingUntil.Before(s.nextFree) {
			s.nextFree = r.CoolingUntil
		}
	}
	return cmp.Or[error](err, model.Errorf(model.ErrNoIPs, "%s.", s).Because(s))
}

func shortageOf(err error) *shortage {
	s, _ := errors.AsType[*shortage](err)
	return s
}

// noIPs tells who fills the pools that were tried, and what to do. That takes a scan of
// their claims, so it happens only here, after the claim has failed.
func (s *Service) noIPs(ctx context.Context, full []*shortage, passedOver []string) error {
	const described = 5
	var lines, collectable []string
	for _, short := range full[:min(len(full), described)] {
		// The answer stands without the owners, so a failed scan is not reported.
		claims, _ := s.claimsIn(ctx, short.pool.Name)
		var expired addrs.Count
		for i := range claims {
			if claims[i].Status(s.Now()) == model.StatusExpired {
				expired = expired.Add(claims[i].Size())
			}
		}
		line := short.Error()
		if !expired.IsZero() {
			line += fmt.Sprintf(", %s of them past their lease", expired)
			collectable = append(collectable, short.pool.Name)
		}
		lines = append(lines, line+".")
		if !short.nextFree.IsZero() {
			lines = append(lines, fmt.Sprintf("%s more are cooling after a release; the first is free at %s, in %s.",
				short.usage.Cooling, short.nextFree.Format(time.RFC3339), model.Duration(max(short.nextFree.Sub(s.Now()), 0))))
		}
		if owners := model.Lineages(model.LargestOwners(claims)); len(owners) > 0 {
			lines = append(lines, "Largest owners: "+describeShares(owners[:min(len(owners), 3)])+".")
		}
	}
	if len(full) > described {
		lines = append(lines, fmt.Sprintf("%d more pools are full too.", len(full)-described))
	}
	if len(passedOver) > 0 {
		lines = append(lines, "Passed over: "+model.JoinFew(passedOver, ", ")+".")
	}
	refusal := model.Errorf(model.ErrNoIPs, "%s", strings.Join(lines, "\n"))
	if len(collectable) > 0 {
		return refusal.Advise(model.CollectExpired, collectable[0])
	}
	return refusal.Advise(model.ReleaseSome, full[0].pool.Name)
}

// claimsIn lists a pool's claims. Calls that fail together share one scan.
func (s *Service) claimsIn(ctx context.Context, pool string) ([]model.Claim, error) {
	claims, err, _ := s.scans.Do(pool, func() (any, error) {
		return s.ledger.Claims(ctx, []string{pool}, "", "", func(*model.Claim) bool { return true })
	})
	return claims.([]model.Claim), err
}

func describeShares(shares []model.Share) string {
	texts := make([]string, len(shares))
	for i, share := range shares {
		texts[i] = fmt.Sprintf("%s (%s)", share.Owner, share.Addresses)
	}
	return strings.Join(texts, ", ")
}
