package controller_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"terraform-provider-ipam/internal/controller/api/incluster"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
)

func (m *management) inClusterPool(name string, addresses ...string) ipamv1.IPPoolReference {
	m.create(&incluster.InClusterIPPool{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: name, Finalizers: []string{incluster.PoolFinalizer}},
		Spec:       incluster.PoolSpec{Addresses: addresses, ExcludedAddresses: []string{"10.0.0.14"}, Prefix: 23, Gateway: "10.0.0.15"},
	})
	return kube.PoolRef("InClusterIPPool", name)
}

// answeredInCluster leaves a claim as the in-cluster provider does.
func (m *management) answeredInCluster(pool ipamv1.IPPoolReference, cluster, name, address string) {
	claim := kube.Claim(m.namespace, name, cluster, pool)
	claim.Finalizers = []string{"ipam.cluster.x-k8s.io/ReleaseAddress"}
	m.create(claim)
	m.create(&ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.namespace, Name: name, Finalizers: []string{"ipam.cluster.x-k8s.io/ProtectAddress"},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(claim, ipamv1.GroupVersion.WithKind("IPAddressClaim"))},
		},
		Spec: ipamv1.IPAddressSpec{ClaimRef: ipamv1.IPAddressClaimReference{Name: name}, PoolRef: pool, Address: address, Prefix: new(int32(23)), Gateway: "10.0.0.15"},
	})
	claim.Status.AddressRef.Name = name
	require.NoError(m.T, m.server.Client.Status().Update(m.T.Context(), claim))
}

func TestInPlaceOfTheInClusterProvider(t *testing.T) {
	m := newManagement(t, "10.0.0.2-10.0.0.99")
	pool := m.inClusterPool("proxmox", "10.0.0.10-10.0.0.18")
	m.create(kube.Cluster(m.namespace, "paused", nil))
	m.pause("paused", true)
	m.Take("terraform", "lan", "10.0.0.12")
	m.ask(pool, "a-new")
	m.answeredInCluster(pool, "prod", "old", "10.0.0.10")
	m.answeredInCluster(pool, "paused", "resting", "10.0.0.11")
	m.answeredInCluster(pool, "prod", "clash", "10.0.0.12")
	m.answeredInCluster(pool, "prod", "outside", "10.0.0.5")
	m.start("--serve-in-cluster-pools")

	require.Equal(t, "the existing address", m.answered("old"), "10.0.0.10")
	require.Equal(t, "one that the pool object no longer lists", m.answered("outside"), "10.0.0.5")
	require.Equal(t, "the first address that no IPAddress has", m.answered("a-new"), "10.0.0.13")
	spec := get[ipamv1.IPAddress](m, "a-new").Spec
	require.Equal(t, "its prefix and gateway", []any{*spec.Prefix, spec.Gateway}, []any{int32(23), "10.0.0.15"})
	m.claimShows("clash", "AllocationFailed", `"terraform"`)
	require.Equal(t, "the conflicting IPAddress", get[ipamv1.IPAddress](m, "clash").Spec.Address, "10.0.0.12")
	m.pause("paused", false)
	require.Equal(t, "the paused Cluster's address", m.answered("resting"), "10.0.0.11")

	// A second cluster lists the same range.
	m.ask(m.inClusterPool("same-range", "10.0.0.10-10.0.0.18"), "b-new")
	require.Equal(t, "past the excluded address and the gateway", m.answered("b-new"), "10.0.0.16")
	require.Eventually(t, "the pool object has its counts", func() bool {
		counts := get[incluster.InClusterIPPool](m, "proxmox").Status.Addresses
		return counts != nil && *counts == incluster.Counts{Total: 7, Used: 5, Free: 2, OutOfRange: 1}
	})
	m.ask(m.inClusterPool("empty", "10.0.0.14"), "nothing-listed")
	m.claimShows("nothing-listed", "PoolNotReady", "excluded")

	m.delete(get[incluster.InClusterIPPool](m, "proxmox"))
	m.settle()
	require.Equal(t, "the pool object stays while it has addresses", get[incluster.InClusterIPPool](m, "proxmox") != nil, true)
	require.Equal(t, "the finalizers", m.claim("old").Finalizers, []string{v1alpha1.ClaimFinalizer})
	m.remove("a-new", "old", "resting", "clash", "outside", "b-new")
	require.Eventually(t, "the pool object is gone", func() bool { return get[incluster.InClusterIPPool](m, "proxmox") == nil })
	m.RequireNames("terraform")
}
