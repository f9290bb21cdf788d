package controller_test

import (
	"net/netip"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/balancer"
	"terraform-provider-ipam/internal/testing/site"
)

func TestHAProxyFollowsTheController(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "127.42.0.1-127.42.0.9", func(d *model.Definition) {
		d.Subnets = []model.Subnet{{CIDR: netip.MustParsePrefix("127.42.0.0/24")}}
	})
	m := manage(s, first, newNamespace()).furnish()
	m.start()
	b := balancer.New(t, balancer.Options{Env: s.Env(), Filter: []string{"--kind", "node"}, Machines: []string{"127.42.0.1", "127.42.0.2"}})

	b.RequireReaches(t, m.answers("w1")["w1"])
	m.answers("w2")
	b.RequireReaches(t, "127.42.0.1", "127.42.0.2")
	m.remove("w1")
	b.RequireReaches(t, "127.42.0.2")
}
