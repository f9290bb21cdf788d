package controller_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestClaimIsAnsweredAndReleased(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.patch(get[v1alpha1.ConsulIPPool](m, "lan"), `{"spec": {"labels": {"role": "worker"}}}`)
	health := listener(t)
	m.start("--owner-prefix", "eu/", "--health-probe-bind-address", health)
	serves(t, health, "/readyz", "ok")

	m.answers("w1")
	claim, address, pool := m.claim("w1"), get[ipamv1.IPAddress](m, "w1"), get[v1alpha1.ConsulIPPool](m, "lan")
	require.Equal(t, "the IPAddress", address.Spec, ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: "w1"}, PoolRef: lan, Address: "10.0.0.10", Prefix: new(int32(24)), Gateway: "10.0.0.1",
	})
	require.Equal(t, "its owners", address.OwnerReferences, []metav1.OwnerReference{
		{APIVersion: "ipam.cluster.x-k8s.io/v1alpha1", Kind: "ConsulIPPool", Name: "lan", UID: pool.UID, Controller: new(false), BlockOwnerDeletion: new(true)},
		{APIVersion: "ipam.cluster.x-k8s.io/v1beta2", Kind: "IPAddressClaim", Name: "w1", UID: claim.UID, Controller: new(true), BlockOwnerDeletion: new(true)},
	})
	require.Equal(t, "its finalizers", address.Finalizers, []string{v1alpha1.AddressFinalizer})
	stored := m.stored("w1")
	require.Equal(t, "the id", claim.Annotations[v1alpha1.IDAnnotation], stored.ID.String())
	require.Equal(t, "the maker", stored.MadeBy, model.MadeByController)
	require.Equal(t, "the claim", stored.Spec, model.Spec{
		Kind: model.KindNode, Owner: "eu/" + m.namespace + "/prod", Name: "w1", Namespace: m.namespace, Labels: model.Labels{"role": "worker"},
	})
	m.poolCounts("lan", v1alpha1.Counts{Total: 10, Used: 1, Free: 9})

	m.patch(pool, `{"spec": {"labels": {"role": "storage"}}}`)
	require.Eventually(t, "the labels follow the pool object", func() bool { return m.stored("w1").Labels["role"] == "storage" })

	m.Exits(0, "", "release", "--owner", stored.Owner, "--name", "w1", "--yes")
	m.OK("reconcile", "--owner", stored.Owner, "--min-age", "0s", "--allow-empty", "--yes", "--live-command", "echo other")
	require.Equal(t, "the claim after the commands", m.stored("w1").CreatedAt, stored.CreatedAt)
	require.Equal(t, "its revision", m.stored("w1").Revision, stored.Revision+1)

	m.delete(pool, client.PropagationPolicy(metav1.DeletePropagationForeground))
	require.Eventually(t, "the pool object is gone", func() bool { return get[v1alpha1.ConsulIPPool](m, "lan") == nil })
	m.settle()
	m.keeps(map[string]string{"w1": "10.0.0.10"})

	m.delete(claim, client.PropagationPolicy(metav1.DeletePropagationForeground))
	m.gone("w1")
	m.RequireNames()
}

func (m *management) poolCounts(name string, want v1alpha1.Counts) {
	m.T.Helper()
	require.Eventually(m.T, fmt.Sprintf("pool object %s counts %+v", name, want), func() bool {
		counts := get[v1alpha1.ConsulIPPool](m, name).Status.Addresses
		return counts != nil && *counts == want
	})
}

func TestClaimsThatAreLeftAlone(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.create(kube.Cluster(m.namespace, "paused", nil))
	m.pause("paused", true)
	m.annotate(m.poolObject("resting", v1alpha1.PoolSpec{Pool: "lan"}), clusterv1.PausedAnnotation, "")
	annotated, bySpec := kube.Claim(m.namespace, "annotated", "", lan), kube.Claim(m.namespace, "by-spec", "", lan)
	annotated.Annotations, bySpec.Spec.ClusterName = map[string]string{clusterv1.PausedAnnotation: ""}, "paused"
	m.create(annotated, bySpec, kube.Claim(m.namespace, "early", "late", lan))
	m.ask(kube.PoolRef("ConsulIPPool", "resting"), "of-paused-pool")
	m.ask(kube.PoolRef("InClusterIPPool", "lan"), "foreign")
	m.start()
	held := m.answers("w1")
	m.settle()
	m.keeps(held)
	for _, name := range []string{"annotated", "by-spec", "early", "of-paused-pool", "foreign"} {
		require.Equal(t, "the finalizers of "+name, len(m.claim(name).Finalizers), 0)
	}

	m.unannotate(annotated, clusterv1.PausedAnnotation)
	m.unannotate(get[v1alpha1.ConsulIPPool](m, "resting"), clusterv1.PausedAnnotation)
	m.pause("paused", false)
	m.create(kube.Cluster(m.namespace, "late", nil))
	for _, name := range []string{"annotated", "by-spec", "early", "of-paused-pool"} {
		held[name] = m.answered(name)
	}
	require.Equal(t, "the owner with no Cluster", m.stored("annotated").Owner, m.namespace)

	// Neither a paused claim nor one that its consumer holds on to is released.
	m.pause("paused", true)
	m.patch(m.claim("w1"), `{"metadata": {"finalizers": [%q, "example.com/machine"]}}`, v1alpha1.ClaimFinalizer)
	m.settle()
	m.delete(bySpec)
	m.delete(m.claim("w1"))
	m.settle()
	m.keeps(held)

	m.patch(m.claim("w1"), `{"metadata": {"finalizers": [%q]}}`, v1alpha1.ClaimFinalizer)
	m.delete(get[clusterv1.Cluster](m, "paused"))
	m.gone("w1", "by-spec")
	m.RequireNames("annotated", "early", "of-paused-pool")
}

func TestWatchFilter(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.ask(lan, "others", "ours")
	m.start("--watch-filter", "blue")
	m.patch(m.claim("ours"), `{"metadata": {"labels": {%q: "blue"}}}`, clusterv1.WatchLabel)
	m.keeps(map[string]string{"ours": "10.0.0.10"})
}

// It is not parallel: every controller that runs would report on the global pool objects.
func TestExampleGlobalPoolsAndNamespaces(t *testing.T) {
	s := site.New(t)
	s.ApplyExample("cluster-api/platform", nil)
	m := manage(s, first, newNamespace())
	example := func(name string) string { return filepath.Join(testenv.Root(t), "examples", "cluster-api", name) }
	require.Must(m.server.Kubectl("apply", "--namespace", m.namespace, "--warnings-as-errors",
		"--filename", example("pools.yaml"), "--filename", example("cluster.yaml"), "--filename", example("cluster-class.yaml")))
	m.create(&v1alpha1.GlobalConsulIPPool{ObjectMeta: metav1.ObjectMeta{Name: "any"}})
	t.Cleanup(func() { require.Must(m.server.Kubectl("delete", "globalconsulippools", "--all")) })
	team := manage(s, first, newNamespace())
	s.Pool("shared", "10.1.0.0/24").Pool("own", "10.2.0.0/30", func(d *model.Definition) { d.Namespace = team.namespace })
	m.startUnscoped()

	m.create(kube.Claim(m.namespace, "machine", "elastic", kube.PoolRef("GlobalConsulIPPool", "machines")))
	require.Equal(t, "the machine", m.answered("machine"), "10.75.0.100")
	m.clusterShows("elastic", "Ready", "")
	require.Equal(t, "the kind of the VIP", m.stored("elastic-vip").Kind, model.KindVIP)

	anyPool := kube.PoolRef("GlobalConsulIPPool", "any")
	m.create(kube.Claim(m.namespace, "a", "", anyPool))
	require.Equal(t, "with no pool of its own", m.answered("a"), "10.1.0.1")
	for i, name := range []string{"b", "c"} {
		team.create(kube.Claim(team.namespace, name, "", anyPool))
		require.Equal(t, "with a pool of its own", team.answered(name), fmt.Sprintf("10.2.0.%d", i+1))
	}
	team.create(kube.Claim(team.namespace, "d", "", anyPool))
	team.claimShows("d", "PoolExhausted", "no ips available")

	m.delete(kube.Namespace(m.namespace))
	m.delete(kube.Namespace(team.namespace))
	m.gone("machine", "a", "elastic-vip", "elastic-service-0", "elastic-service-1")
	team.gone("b", "c", "d")
	s.RequireNames()
}

func TestFullPool(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.11")
	var requests, writes atomic.Int64
	m.SetHook(func(r testenv.Request) testenv.Action {
		if !r.Query.Has("index") {
			requests.Add(1)
		}
		if r.Transaction().HeadSwap() != nil {
			writes.Add(1)
		}
		return testenv.Pass()
	})
	metrics := listener(t)
	m.start("--metrics-bind-address", metrics)
	m.Take("terraform", "lan", "10.0.0.11")
	m.answers("w0")
	waiting := []string{"w1", "w2", "w3", "w4", "w5", "w6"}
	for _, name := range waiting {
		m.ask(lan, name)
		m.claimShows(name, "PoolExhausted", "no ips available")
	}
	serves(t, metrics, "/metrics", "ipam_controller_waiting_claims 6")
	require.Eventually(t, "each has an event", func() bool {
		return strings.Count(require.Must(m.server.Kubectl("events", "--namespace", m.namespace)), "no ips available") == len(waiting)
	})
	m.poolCounts("lan", v1alpha1.Counts{Total: 2, Used: 2})

	apiWrites, storeWrites := m.api.Writes(), writes.Load()
	require.Eventually(t, "the store is left in peace for three seconds", func() bool {
		before := requests.Load()
		time.Sleep(3 * time.Second)
		return requests.Load() == before
	})
	require.Equal(t, "writes to Kubernetes while nothing changes", m.api.Writes(), apiWrites)
	require.Equal(t, "writes to Consul while nothing changes", writes.Load(), storeWrites)

	// Refusals are also tried again every 20 s, by which three in a row would take at least 40.
	deadline := time.Now().Add(39 * time.Second)
	m.ReleaseByHand(model.Filter{Owner: "terraform"})
	require.Equal(t, "the longest waiting gets the freed address", m.answered("w1"), "10.0.0.11")
	m.remove("w0")
	// Which one is open, since w1's leaving has woken two.
	require.Eventually(t, "another gets the address of w0", func() bool { return slices.ContainsFunc(waiting[1:], m.isAnswered) })
	m.redefine("lan", "10.0.0.10-10.0.0.15")
	for _, name := range waiting {
		m.answered(name)
	}
	require.Equal(t, "the changes woke them, and not the clock", time.Now().Before(deadline), true)
	m.RequireNames(waiting...)
	serves(t, metrics, "/metrics", "ipam_controller_waiting_claims 0")
}

func TestBadPoolObjects(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.Pool("bare", "10.9.0.10-10.9.0.19")
	m.start()
	for name, bad := range map[string]struct {
		spec  v1alpha1.PoolSpec
		cause string
	}{
		"role":     {v1alpha1.PoolSpec{Role: "prefix"}, `spec.role is "prefix"`},
		"family":   {v1alpha1.PoolSpec{Family: "ipv5"}, `spec.family is "ipv5"`},
		"retain":   {v1alpha1.PoolSpec{Retain: "a month"}, `spec.retain is "a month"`},
		"labels":   {v1alpha1.PoolSpec{Labels: map[string]string{"note": "a\x1b[2J"}}, "control character"},
		"name":     {v1alpha1.PoolSpec{Pool: "../lan"}, "is not a pool name"},
		"typo":     {v1alpha1.PoolSpec{Pool: "lna"}, `"lna"`},
		"selector": {v1alpha1.PoolSpec{PoolSelector: map[string]string{"site": "mars"}}, "mars"},
		"ipv6":     {v1alpha1.PoolSpec{Pool: "lan", Family: "ipv6"}, "no IPv6 addresses"},
	} {
		m.poolObject(name, bad.spec)
		m.ask(kube.PoolRef("ConsulIPPool", name), name)
		m.shows(func() []metav1.Condition { return get[v1alpha1.ConsulIPPool](m, name).Status.Conditions }, "PoolNotReady", bad.cause)
		m.claimShows(name, "PoolNotReady", bad.cause)
	}
	garbled := kube.Claim(m.namespace, "garbled", "prod", lan)
	garbled.Annotations = map[string]string{v1alpha1.AddressAnnotation: "10.0.0.256"}
	m.create(garbled)
	m.claimShows("garbled", "AllocationFailed", "10.0.0.256")
	m.keeps(m.answers("good"))

	m.patch(get[v1alpha1.ConsulIPPool](m, "typo"), `{"spec": {"pool": "bare"}}`)
	m.claimShows("typo", "PoolNotReady", "lies in no subnet")
	m.patch(get[v1alpha1.ConsulIPPool](m, "role"), `{"spec": {"role": "vip", "pool": "bare"}}`)
	m.answered("role")
	require.Equal(t, "a VIP needs no subnet", *get[ipamv1.IPAddress](m, "role").Spec.Prefix, 32)
	m.unannotate(garbled, v1alpha1.AddressAnnotation)
	m.answered("garbled")
	m.remove("role", "family", "retain", "labels", "name", "typo", "selector", "ipv6", "garbled", "good")
	m.RequireNames()
}

func TestRetain(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.12")
	m.patch(get[v1alpha1.ConsulIPPool](m, "lan"), `{"spec": {"retain": "30d"}}`)
	controller := m.start()
	before := m.answers("a", "b")
	m.remove("a", "b")

	m.create(kube.Claim(m.namespace, "stranger", "", lan))
	require.Equal(t, "another owner's address", m.answered("stranger"), "10.0.0.12")
	m.ask(lan, "c")
	m.claimShows("c", "PoolExhausted", "no ips available")
	require.Equal(t, "b again", m.answers("b")["b"], before["b"])
	require.Equal(t, "a again", m.answers("a")["a"], before["a"])

	controller.Close()
	m.start()
	m.remove("c")
	m.keeps(map[string]string{"a": before["a"], "b": before["b"], "stranger": "10.0.0.12"})

	m.patch(get[v1alpha1.ConsulIPPool](m, "lan"), `{"spec": {"retain": null}}`)
	require.Eventually(t, "the claims follow the pool object", func() bool { return m.stored("a").Retain == 0 && m.stored("b").Retain == 0 })
	m.remove("a", "b")
	m.RequireNames("stranger")
}

// redefine gives a pool of the store other ranges.
func (m *management) redefine(name, ranges string) {
	definition := require.Must(m.Core.Pool(m.T.Context(), name)).Definition
	definition.Ranges = require.Must(addrs.ParseRanges(ranges))
	require.Must(m.Core.UpdatePool(m.T.Context(), definition))
}

func TestRetainedVIPIsTakenOverByItsAddress(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.patch(get[v1alpha1.ConsulIPPool](m, "lan"), `{"spec": {"retain": "1h"}}`)
	m.start()
	for range 2 {
		cluster := kube.Cluster(m.namespace, "pinned", map[string]string{v1alpha1.VIPPoolAnnotation: "lan", v1alpha1.VIPAnnotation: "10.0.0.15"})
		m.create(cluster)
		m.clusterShows("pinned", "Ready", "")
		m.keeps(map[string]string{"pinned-vip": "10.0.0.15"})
		m.delete(cluster)
		m.gone("pinned-vip")
		require.Equal(t, "it is retained", m.stored("pinned-vip").RetainedUntil.IsZero(), false)
	}
}

func TestQuotaHoldsUpOnlyItsOwner(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.10-10.0.0.19", onLAN, func(d *model.Definition) {
		d.Quotas = require.JSON[[]model.Quota](t, `[{"owners": "*", "each": 1}]`)
	})
	m := manage(s, first, newNamespace()).furnish()
	m.start()
	m.answers("w1")
	m.ask(lan, "w2")
	m.claimShows("w2", "PoolExhausted", "quota")
	m.create(kube.Claim(m.namespace, "other", "", lan))
	m.answered("other")
	m.remove("w1")
	m.answered("w2")
}
