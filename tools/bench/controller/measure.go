package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/kube"
)

func (r *rig) singleClaims() {
	var peer *contender
	if r.peer != "" {
		peer = r.startPeer()
		defer peer.process.Close()
	}
	var ours, peers []float64
	for range r.singles {
		ours = append(ours, r.ours.single())
		if peer != nil {
			peers = append(peers, peer.single())
		}
	}
	row("A single claim", "ms", median(ours), median(peers), "the peer", r.againstPeer(atMost(1)))
}

func (r *rig) againstPeer(target bound) bound {
	if r.peer == "" {
		return unbounded
	}
	return target
}

// bursts takes the contenders in turn, so that a drift of the machine touches them all alike.
func (r *rig) bursts() {
	var answered, recorded, bare, peers []float64
	for range r.rounds {
		rates := r.ours.answerBurst(r.burst, isAnswered, isRecorded)
		answered, recorded = append(answered, rates[0]), append(recorded, rates[1])
		bare = append(bare, r.bareBurst())
		if r.peer != "" {
			peer := r.startPeer()
			peers = append(peers, peer.answerBurst(r.burst, isAnswered)[0])
			peer.process.Close()
		}
	}
	work := fmt.Sprintf("A burst of %d claims, ", r.burst)
	row(work+"to the last write", "claims/s", median(recorded), median(bare), "a bare client", atLeast(0.8))
	row(work+"to the last answer", "claims/s", median(answered), median(peers), "the peer", r.againstPeer(atLeast(2)))
}

// answerBurst returns the claims per second up to each of the conditions.
func (c *contender) answerBurst(count int, conditions ...func(*ipamv1.IPAddressClaim) bool) (rates []float64) {
	cluster, _ := c.pending(count)
	await := c.watch(cluster)
	time.Sleep(time.Second) // for the controller to pass over the paused claims
	began := time.Now()
	c.unpause(cluster)
	for _, at := range await(count, conditions...) {
		rates = append(rates, float64(count)/at.Sub(began).Seconds())
	}
	return rates
}

// wakeUps times a claim that waits on a full pool, from the change that makes room.
func (r *rig) wakeUps() {
	pool := r.createPool("tight", "10.1.0.0/30")
	ref := r.ours.poolObject(fmt.Sprintf(consulPool, "tight"))
	filler := model.Request{Pool: "tight", Spec: model.Spec{Kind: model.KindNode, Owner: "terraform"}}
	held := must(r.service.Claim(ctx, filler))
	must(r.service.Claim(ctx, filler))
	wake := func(makeRoom func()) float64 {
		name := r.name("waiting")
		check(r.server.Client.Create(ctx, kube.Cluster(r.ours.namespace, name, nil)))
		refusal, answer := r.ours.watch(name), r.ours.watch(name)
		check(r.server.Client.Create(ctx, kube.Claim(r.ours.namespace, name, name, ref)))
		refusal(1, func(claim *ipamv1.IPAddressClaim) bool {
			return meta.IsStatusConditionFalse(claim.Status.Conditions, "Ready")
		})
		time.Sleep(time.Second)
		began := time.Now()
		makeRoom()
		answer(1, isAnswered)
		r.ours.claims++
		return milliseconds(began)
	}
	row("A waiting claim, after an address is freed", "ms", wake(func() { check(r.service.Release(ctx, held.Held())) }), 0, "", atMost(1000))
	grown := pool.Definition
	grown.Ranges = must(addrs.ParseRanges("10.1.0.0/30", "10.2.0.0/30"))
	row("A waiting claim, after a range is added", "ms", wake(func() { must(r.service.UpdatePool(ctx, grown)) }), 0, "", atMost(1000))
}

func (r *rig) footprint() {
	if missing := r.held - r.ours.claims; missing > 0 {
		r.ours.answerBurst(missing, isRecorded)
	}
	time.Sleep(3 * time.Second) // for the pool object's counts
	apiWrites, index := r.apiWrites(), r.consulIndex()
	time.Sleep(r.idle)
	work := fmt.Sprintf("in %s with nothing changing", r.idle)
	row("Writes to Kubernetes "+work, "", r.apiWrites()-apiWrites, 0, "", atMost(0))
	row("Writes to Consul "+work, "", r.consulIndex()-index, 0, "", atMost(0))
	work = fmt.Sprintf("Peak memory with %d claims", r.ours.claims)
	row(work, "MB", r.peakMemory(), 0, "", atMost(100))

	r.ours.process.Close()
	r.startOurs()
	time.Sleep(r.idle)
	row(work+", after a restart", "MB", r.peakMemory(), 0, "", atMost(100))
}

func (r *rig) apiWrites() (writes float64) {
	response, err := http.Get("http://" + r.metrics + "/metrics")
	check(err)
	defer response.Body.Close()
	counters := regexp.MustCompile(`(?m)^rest_client_requests_total\{.*method="(?:POST|PUT|PATCH|DELETE)"\} (.*)$`)
	for _, match := range counters.FindAllSubmatch(must(io.ReadAll(response.Body)), -1) {
		writes += must(strconv.ParseFloat(string(match[1]), 64))
	}
	if writes == 0 {
		panic("the controller's metrics count no writes at all")
	}
	return writes
}

func (r *rig) consulIndex() float64 {
	_, query, err := r.consul.Client().KV().Keys(model.DefaultKeyPrefix+"/", "/", nil)
	check(err)
	return float64(query.LastIndex)
}

func (r *rig) peakMemory() float64 { return must(r.ours.process.PeakMemory()) / 1e6 }
