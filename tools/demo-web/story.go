package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

const (
	days = 42
	day  = 24 * time.Hour
)

// story makes real calls on a store whose clock it sets. It keeps its first error, and then does nothing.
type story struct {
	ctx  context.Context
	err  error
	now  atomic.Pointer[time.Time]
	dice *rand.Rand
	// platform, pipeline and autoscaler are the same store under three actors.
	platform, pipeline, autoscaler *ipam.Service
	workers                        map[string][]model.Grant
	serial                         int
	lastInCI                       netip.Addr
}

// play returns an address that has had several holders.
func play(ctx context.Context, file string) (reused netip.Addr, err error) {
	s := &story{ctx: ctx, dice: rand.New(rand.NewPCG(1, 2)), workers: map[string][]model.Grant{}}
	start := time.Now().Add(-days * day).Truncate(time.Second)
	s.now.Store(&start)
	for actor, service := range map[string]**ipam.Service{"platform@deploy": &s.platform, "pipeline@runner": &s.pipeline, "autoscaler": &s.autoscaler} {
		if err := os.Setenv(connect.ActorVariable, actor); err != nil {
			return reused, err
		}
		via := model.MadeByTerraform
		if service == &s.autoscaler {
			via = model.MadeByCommand
		}
		opened, err := connect.Open(connect.Settings{File: file, Via: via, Clock: func() time.Time { return *s.now.Load() }}, hclog.NewNullLogger())
		if err != nil {
			return reused, err
		}
		defer opened.Close()
		*service = opened
	}
	s.layOut()
	for n := 1; n < days; n++ {
		s.now.Store(new(start.Add(time.Duration(n)*day + 13*time.Hour)))
		s.live(n)
	}
	return s.lastInCI, s.err
}

func (s *story) layOut() {
	s.pool("sites", "10.64.0.0/14", model.Definition{Roles: []model.Kind{model.KindPrefix}, Description: "A block for each site, and for each cluster's pods."})
	s.pool("nodes", "10.20.0.10-10.20.1.254, fd00:20::/64", model.Definition{
		Roles: []model.Kind{model.KindNode}, Subnets: subnet("10.20.0.0/23"), Description: "Machines of the long-lived clusters.", Labels: model.Labels{"site": "fra"},
	})
	s.pool("vips", "10.20.2.10-10.20.2.59", model.Definition{Roles: []model.Kind{model.KindVIP, model.KindVIPSet}, ReuseDelay: model.Duration(3 * day)})
	s.pool("ci", "10.30.0.10-10.30.0.105", model.Definition{
		Subnets: subnet("10.30.0.0/24"), Description: "Short-lived clusters of pull requests.",
		Quotas: []model.Quota{{Owners: "ci-*", Each: new(addrs.CountOf(10)), Total: new(addrs.CountOf(80))}},
	})
	for _, site := range []string{"fra", "ams"} {
		block := s.claim(s.platform, "sites", model.Request{PrefixLength: 17, Spec: model.Spec{Kind: model.KindPrefix, Owner: "network", Name: site}})
		if s.err != nil {
			return
		}
		s.pool(site, block.Blocks[0].String(), model.Definition{Parent: block.ID, Roles: []model.Kind{model.KindPrefix}})
	}
	if rack := s.claim(s.platform, "fra", model.Request{PrefixLength: 26, Spec: model.Spec{Kind: model.KindPrefix, Owner: "ml", Name: "gpu-rack"}}); s.err == nil {
		s.pool("gpu", rack.Blocks[0].String(), model.Definition{Parent: rack.ID, Roles: []model.Kind{model.KindNode}})
	}
	s.cluster("prod-eu", "fra", 64)
	s.cluster("prod-us", "ams", 40)
	s.cluster("staging", "fra", 12)
}

// live plays one day: production grows, the GPU rack fills, and pull requests come and go.
func (s *story) live(n int) {
	switch n {
	case 12:
		s.cluster("analytics", "ams", 18)
	case 27:
		s.cluster("prod-ap", "ams", 24)
	}
	for _, owner := range []string{"prod-eu", "prod-us", "staging"} {
		for range s.dice.IntN(4) {
			s.addWorker(owner, "nodes")
		}
		if s.dice.IntN(3) == 0 {
			s.removeWorker(owner)
		}
	}
	for range 1 + s.dice.IntN(5)/3 {
		s.addWorker("ml", "gpu")
	}
	if n%4 == 0 && s.err == nil {
		expired, err := s.platform.Records(s.ctx, model.Filter{Expired: true})
		s.err = err
		s.platform.Collect(s.ctx, expired, nil)
	}
	for range 2 + s.dice.IntN(2) {
		s.pullRequest(n >= days-2 || s.dice.IntN(5) == 0)
	}
}

func (s *story) cluster(owner, site string, workers int) {
	s.claim(s.platform, site, model.Request{PrefixLength: 20, Spec: model.Spec{Kind: model.KindPrefix, Owner: owner, Name: "pods"}})
	s.claim(s.platform, "vips", model.Request{Spec: model.Spec{Kind: model.KindVIP, Owner: owner, Name: "api"}})
	s.claim(s.platform, "vips", model.Request{Size: 4, Spec: model.Spec{Kind: model.KindVIPSet, Owner: owner, Name: "ingress"}})
	nodes := make([]string, workers)
	for i := range nodes {
		nodes[i] = fmt.Sprint("worker-", i+1)
	}
	s.claim(s.platform, "nodes", model.Request{Nodes: nodes, Spec: model.Spec{Kind: model.KindNodeGroup, Owner: owner, Name: "workers"}})
}

func (s *story) addWorker(owner, pool string) {
	s.serial++
	spec := model.Spec{Kind: model.KindNode, Owner: owner, Name: fmt.Sprint("auto-", s.serial), Labels: model.Labels{"role": "worker"}}
	s.workers[owner] = append(s.workers[owner], s.claim(s.autoscaler, pool, model.Request{Spec: spec}))
}

func (s *story) removeWorker(owner string) {
	if workers := s.workers[owner]; len(workers) > 0 {
		s.release(s.autoscaler, workers[0])
		s.workers[owner] = workers[1:]
	}
}

// pullRequest builds a cluster, and destroys it a while later unless it is left behind.
func (s *story) pullRequest(leftBehind bool) {
	s.serial++
	var grants []model.Grant
	for i := range 3 + s.dice.IntN(3) {
		spec := model.Spec{Kind: model.KindNode, Owner: fmt.Sprint("ci-", 800+s.serial), Name: fmt.Sprint("node-", i+1), TTL: model.Duration(day)}
		grants = append(grants, s.claim(s.pipeline, "ci", model.Request{Spec: spec}))
	}
	if s.err == nil {
		s.lastInCI = grants[0].Blocks[0].Addr()
	}
	s.pass(time.Duration(40+s.dice.IntN(140)) * time.Minute)
	for i := 0; i < len(grants) && !leftBehind; i++ {
		s.release(s.pipeline, grants[i])
	}
}

func (s *story) pass(length time.Duration) { s.now.Store(new(s.now.Load().Add(length))) }

func (s *story) pool(name, ranges string, d model.Definition) {
	parsed, err := addrs.ParseRanges(ranges)
	if d.Name, d.Ranges, s.err = name, parsed, cmp.Or(s.err, err); s.err == nil {
		_, s.err = s.platform.CreatePool(s.ctx, d)
	}
}

func (s *story) claim(as *ipam.Service, pool string, r model.Request) (grant model.Grant) {
	claim := as.Claim
	if as == s.autoscaler {
		claim = as.ClaimByName
		s.pass(time.Duration(2+s.dice.IntN(10)) * time.Minute)
	}
	if r.Pool = pool; s.err == nil {
		grant, s.err = claim(s.ctx, r)
	}
	return grant
}

func (s *story) release(as *ipam.Service, grant model.Grant) {
	if s.err == nil {
		s.err = as.Release(s.ctx, grant.Held())
	}
}

func subnet(cidr string) []model.Subnet {
	prefix := netip.MustParsePrefix(cidr)
	return []model.Subnet{{CIDR: prefix, Gateway: prefix.Addr().Next(), DNSServers: []netip.Addr{prefix.Addr().Next().Next()}}}
}
