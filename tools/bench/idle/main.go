// This binary serves the provider's schemas over a core that does nothing. It is the
// benchmark's measure of what Terraform and the plugin framework cost by themselves.
package main

import (
	"context"
	"fmt"
	"log"
	"net/netip"
	"runtime"
	"sync/atomic"
	"time"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/provider"
)

func main() {
	ballast := make([]byte, 32<<20) // as the real provider does
	if err := provider.Serve("0.1.0", func(connect.Settings) (provider.Core, error) { return &idle{}, nil }); err != nil {
		log.Fatal(err)
	}
	runtime.KeepAlive(ballast)
}

// idle answers the calls that the benchmark's claims make, from memory.
type idle struct {
	provider.Core
	made atomic.Uint64
}

var pool = func() *model.Pool {
	p, err := model.NewPool(model.Definition{Name: "bench", AddressSpace: model.DefaultAddressSpace, Subnets: []model.Subnet{{
		CIDR: netip.MustParsePrefix("10.0.0.0/8"), Gateway: netip.MustParseAddr("10.0.0.1"), DNSServers: []netip.Addr{netip.MustParseAddr("10.0.0.2")},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	return p
}()

func (c *idle) Claim(_ context.Context, r model.Request) (model.Grant, error) {
	id, err := model.ParseID("bench:aaaaaaaaaaaaaaaa")
	first := addrs.Advance(pool.Subnets[0].CIDR.Addr(), addrs.CountOf(c.made.Add(uint64(len(r.Nodes)/256+1))<<8))
	blocks := []netip.Prefix{addrs.Host(first)}
	if r.Kind == model.KindPrefix {
		blocks[0] = netip.PrefixFrom(first, r.PrefixLength)
	}
	for len(blocks) < max(r.Size, len(r.Nodes)) {
		blocks = append(blocks, addrs.Host(blocks[len(blocks)-1].Addr().Next()))
	}
	if r.Kind == model.KindNodeGroup {
		blocks = blocks[:len(r.Nodes)]
	}
	if err != nil {
		return model.Grant{}, fmt.Errorf("the fixed id: %w", err)
	}
	return model.Grant{Claim: model.Claim{ID: id, Spec: r.Spec, Blocks: blocks, Nodes: r.Nodes, Family: addrs.IPv4, CreatedAt: time.Now()}, Pool: pool}, nil
}

func (c *idle) Refresh(_ context.Context, h model.Held) (model.Finding, error) {
	spec := model.Spec{Kind: h.Kind, Owner: h.Owner, Name: h.Name, Port: model.DefaultPort}
	claim := model.Claim{ID: h.ID, Spec: spec, Blocks: h.Blocks, Nodes: h.Nodes, Family: addrs.IPv4, CreatedAt: h.CreatedAt}
	return model.Finding{Status: model.StatusHeld, Grant: model.Grant{Claim: claim, Pool: pool}}, nil
}

func (c *idle) Release(context.Context, model.Held) error { return nil }

// Forecast turns the plan checks off.
func (c *idle) Forecast() *ipam.Forecast { return nil }

func (c *idle) Close() {}
