package main

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

const farRoundTrip = 20 * time.Millisecond

var ctx = context.Background()

// rig is what the measurements of one section share.
type rig struct {
	repeats int
	dir     string
	agent   *testenv.Agent
	proxy   *testenv.Proxy
	// near and far lead to the same Consul, and file to the embedded store.
	near, far, file route
	places          int
}

// route is a way to a store. The embedded store has no address.
type route struct{ name, address string }

func newRig(repeats int) *rig {
	r := &rig{repeats: repeats, dir: must(os.MkdirTemp("", "ipam-bench-")), agent: must(testenv.StartConsul(testenv.OnDisk()))}
	r.proxy = must(testenv.StartProxy(r.agent.Address))
	r.proxy.SetDelay(farRoundTrip)
	r.near, r.far, r.file = route{"Consul", r.agent.Address}, route{"Consul at 20 ms", r.proxy.Address}, route{name: "file"}
	return r
}

func (r *rig) close() {
	r.proxy.Close()
	r.agent.Close()
	check(os.RemoveAll(r.dir))
}

func (rt route) client() *api.Client {
	config := api.DefaultConfig()
	config.Address, config.Token = rt.address, ""
	config.Transport.MaxIdleConnsPerHost = 32
	return must(api.NewClient(config))
}

// place is a key prefix of its own on some route.
type place struct {
	route        route
	prefix, file string
}

func (r *rig) emptyPlace(rt route) place {
	r.places++
	prefix := fmt.Sprint("bench", r.places)
	return place{route: rt, prefix: prefix, file: filepath.Join(r.dir, prefix+".db")}
}

// newPlace returns a place with the pool "bench", a /8.
func (r *rig) newPlace(rt route) place {
	p := r.emptyPlace(rt)
	service := p.open()
	defer service.Close()
	must(service.CreatePool(ctx, model.Definition{Name: "bench", Roles: model.Kinds, Subnets: []model.Subnet{{
		CIDR: netip.MustParsePrefix("10.0.0.0/8"), Gateway: netip.MustParseAddr("10.0.0.1"), DNSServers: []netip.Addr{netip.MustParseAddr("10.0.0.2")},
	}}}))
	return p
}

func (p place) via(rt route) place {
	p.route = rt
	return p
}

func (p place) open() *ipam.Service {
	settings := connect.Settings{KeyPrefix: p.prefix, File: p.file}
	if p.route.address != "" {
		settings.File, settings.Consul = "", &connect.Consul{Address: p.route.address}
	}
	return must(connect.Open(settings, hclog.NewNullLogger()))
}

func (p place) env() []string {
	if p.route.address == "" {
		return []string{"IPAM_KEY_PREFIX=" + p.prefix, "IPAM_FILE=" + p.file}
	}
	return []string{"IPAM_KEY_PREFIX=" + p.prefix, "CONSUL_HTTP_ADDR=" + p.route.address}
}

func node(owner string, n int) model.Request {
	return model.Request{Pool: "bench", Spec: model.Spec{Kind: model.KindNode, Owner: owner, Name: fmt.Sprint("node-", n)}}
}

// fill makes n claims with a lease of one second, for owners of 100 each.
func (p place) fill(n int) []model.Claim {
	service := p.open()
	defer service.Close()
	claims := make([]model.Claim, n)
	share(56, n, func(i int) {
		request := node(fmt.Sprint("crowd-", i/100), i)
		request.TTL = model.Duration(time.Second)
		claims[i] = must(service.Claim(ctx, request)).Claim
	})
	return claims
}

// share has the callers do n pieces of work between them.
func share(callers, n int, work func(i int)) {
	var (
		running sync.WaitGroup
		next    atomic.Int64
	)
	for range callers {
		running.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				work(i - 1)
			}
		})
	}
	running.Wait()
}
