package site

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/consul/api"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
)

// CreatePool defines a pool for every kind of claim.
func CreatePool(t *testing.T, service *ipam.Service, name, ranges string, edits ...func(*model.Definition)) *model.Pool {
	t.Helper()
	definition := model.Definition{Name: name, Ranges: require.Must(addrs.ParseRanges(ranges)), Roles: model.Kinds}
	for _, edit := range edits {
		edit(&definition)
	}
	pool, err := service.CreatePool(t.Context(), definition)
	require.NoError(t, err)
	return pool
}

// Node asks for one address from any pool.
func Node(owner string) model.Request {
	return model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: owner}}
}

// Claim makes a claim as Terraform does.
func Claim(t *testing.T, service *ipam.Service, r model.Request) model.Grant {
	t.Helper()
	grant, err := service.Claim(t.Context(), r)
	require.NoError(t, err)
	return grant
}

// RequireClaims fails unless the store is sound and holds exactly the claims with these ids.
func RequireClaims(t *testing.T, service *ipam.Service, want ...string) {
	t.Helper()
	claims, err := service.List(t.Context(), model.Filter{})
	require.NoError(t, err)
	var got []string
	for _, c := range claims {
		got = append(got, c.ID.String())
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("the store holds %v, want %v", got, want)
	}
	checkup, err := service.Check(t.Context(), nil)
	if err != nil || len(checkup.Problems) > 0 {
		t.Errorf("the check found %v, %v", checkup.Problems, err)
	}
}

// Pool is CreatePool on this site.
func (s *Site) Pool(name, ranges string, edits ...func(*model.Definition)) *Site {
	s.T.Helper()
	CreatePool(s.T, s.Core, name, ranges, edits...)
	return s
}

// Fill makes Terraform's claims n0, n1 and so on.
func (s *Site) Fill(pool, owner string, count int) *Site {
	s.T.Helper()
	var group errgroup.Group
	for i := range count {
		group.Go(func() error {
			r := Node(owner)
			r.Pool, r.Name = pool, fmt.Sprint("n", i)
			_, err := s.Core.Claim(s.T.Context(), r)
			return err
		})
	}
	require.NoError(s.T, group.Wait())
	return s
}

// Take claims one given address, in a claim that is named after its owner.
func (s *Site) Take(owner, pool, address string) {
	s.T.Helper()
	r := Node(owner)
	r.Pool, r.Name, r.Asked = pool, owner, addrs.Host(require.Must(addrs.ParseAddr(address)))
	Claim(s.T, s.Core, r)
}

// Claims lists the claims that match.
func (s *Site) Claims(f model.Filter) []model.Claim {
	s.T.Helper()
	claims, err := s.Core.List(s.T.Context(), f)
	require.NoError(s.T, err)
	return claims
}

// Holdings maps the name of each claim to its addresses. It is nil when nothing is held.
func (s *Site) Holdings() map[string]string {
	s.T.Helper()
	held := map[string]string{}
	for _, c := range s.Claims(model.Filter{}) {
		held[c.Name] = strings.TrimSpace(held[c.Name] + " " + strings.Join(c.Addresses(), " "))
	}
	if len(held) == 0 {
		return nil
	}
	return held
}

// ReleaseByHand frees the claims that match, behind their holders' backs.
func (s *Site) ReleaseByHand(f model.Filter) {
	s.T.Helper()
	for _, outcome := range s.Core.Free(s.T.Context(), require.Must(s.Core.Records(s.T.Context(), f)), nil) {
		require.NoError(s.T, outcome.Err)
	}
}

// Keys returns the site's keys in Consul, without the prefix, and their values.
func (s *Site) Keys() map[string]string {
	s.T.Helper()
	pairs, _, err := s.Agent.Client().KV().List(s.Prefix+"/", &api.QueryOptions{RequireConsistent: true})
	require.NoError(s.T, err)
	keys := map[string]string{}
	for _, pair := range pairs {
		keys[strings.TrimPrefix(pair.Key, s.Prefix+"/")] = string(pair.Value)
	}
	return keys
}

// Wipe deletes all of the site's keys in Consul.
func (s *Site) Wipe() {
	s.T.Helper()
	_, err := s.Agent.Client().KV().DeleteTree(s.Prefix+"/", nil)
	require.NoError(s.T, err)
	s.Core = s.Via(nil).Open()
}
