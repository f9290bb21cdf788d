package main

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/balancer"
	"terraform-provider-ipam/internal/testing/testenv"
)

const manyPools = 1000

// benchWeb serves 100,000 claims, spread over many pools and then all in one.
func benchWeb(r *rig) {
	r.reportPages("1,000 pools and 100,000 claims", r.spread(manyPools, crowd))
	r.reportPages("one pool of 100,000 claims", r.crowded(r.near, crowd))
}

// spread returns a place whose pools share n claims, for owners of 100 each. The first is named "bench".
func (r *rig) spread(pools, n int) place {
	p := r.emptyPlace(r.near)
	service := p.open()
	defer service.Close()
	name := func(i int) string { return strings.TrimSuffix(fmt.Sprint("bench-", i), "-0") }
	for i := range pools {
		must(service.CreatePool(ctx, model.Definition{Name: name(i), Ranges: must(addrs.ParseRanges(fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)))}))
	}
	share(56, n, func(i int) {
		request := node(fmt.Sprint("crowd-", i/100), i)
		request.Pool = name(i * pools / n)
		must(service.Claim(ctx, request))
	})
	return p
}

// reportPages times each kind of page just after a change, and names the slowest.
func (r *rig) reportPages(size string, p place) {
	cmd := exec.Command(must(testenv.BuildBinary()), "serve", "--listen", "127.0.0.1:0")
	cmd.Env = testenv.Environ(p.env()...)
	server := must(testenv.StartProcess(cmd))
	defer server.Close()
	get := func(path string) (status int, body string) {
		response, err := http.Get(strings.TrimSuffix(server.Stdout(), "/\n") + path)
		check(err)
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	shows := func(path, text string) func() bool {
		return func() bool {
			_, body := get(path)
			return strings.Contains(body, text)
		}
	}
	ready := untilTrue(func() bool { return strings.HasSuffix(server.Stdout(), "\n") }) + untilTrue(shows("/", "Address plan"))

	paths := []string{
		"/", "/?page=10", "/pools/bench", "/claims?page=900", "/claims?owner=crowd-0", "/owners", "/history?page=900",
		"/search?q=10.0.0.50", "/search?q=10.0.0.50+1s", "/search?q=NODE-7", "/search?q=10.0.0.0/16", "/metrics",
	}
	changes := 0
	trials := []func() float64{func() float64 {
		changes++
		p.command("claim", "node", "--pool", "bench", "--owner", "late", "--name", fmt.Sprint("vm-", changes))
		return untilTrue(shows("/claims?owner=late", fmt.Sprint("vm-", changes)))
	}}
	for _, path := range paths {
		trials = append(trials, func() float64 {
			return 1000 * seconds(func() {
				if status, body := get(path); status != http.StatusOK {
					panic(path + ": " + body)
				}
			})
		})
	}
	took := medians(r.repeats, trials...)
	pages := took[1:]
	slowest := slices.Index(pages, slices.Max(pages))
	r.report(row{work: fmt.Sprintf("`ipam serve` with %s: the slowest page, `%s`", size, paths[slowest]), unit: "ms", measured: pages[slowest], atMost: 300})
	r.report(row{
		work: fmt.Sprintf("The same: peak memory. It is ready after %.1f s, and shows a claim after %.0f ms", ready/1000, took[0]),
		unit: "MB", measured: must(server.PeakMemory()) / (1 << 20), atMost: 256,
	})
}

// benchWatch times the way from the start of `ipam claim` to the first answer through HAProxy, and back.
func benchWatch(r *rig) {
	p := r.spread(manyPools, crowd)
	service := p.open()
	defer service.Close()
	must(service.CreatePool(ctx, model.Definition{Name: "workers", Ranges: must(addrs.ParseRanges("127.43.0.1-127.43.0.2"))}))
	claim := func(name string) { p.command("claim", "node", "--pool", "workers", "--owner", "prod", "--name", name) }
	claim("stays")
	b := must(balancer.Start(r.dir, balancer.Options{Env: p.env(), Filter: []string{"--owner", "prod"}, Machines: []string{"127.43.0.1", "127.43.0.2"}}))
	defer b.Close()
	until := func(machines int, change func()) func() float64 {
		return func() float64 {
			time.Sleep(2 * time.Second) // for the watcher to be idle
			return 1000*seconds(change) + untilTrue(func() bool { return len(b.Reached()) == machines })
		}
	}
	took := medians(2*r.repeats-1, until(2, func() { claim("comes") }), until(1, func() { p.command("release", "--pool", "workers", "--owner", "prod", "--name", "comes") }))
	r.report(row{work: "From `ipam claim` to HAProxy reaching the node, beside 1,000 pools and 100,000 claims", unit: "ms", measured: took[0], atMost: 1000})
	r.report(row{work: "From `ipam release` to HAProxy dropping it", unit: "ms", measured: took[1], atMost: 1000})
}

// untilTrue returns the milliseconds until the condition holds.
func untilTrue(holds func() bool) float64 {
	return 1000 * seconds(func() {
		for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				panic("gave up waiting")
			}
		}
	})
}
