package controller_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
)

func (m *management) clusterShows(name, reason, text string) {
	m.T.Helper()
	m.shows(func() []metav1.Condition { return get[clusterv1.Cluster](m, name).Status.Conditions }, reason, text)
}

// listsServices waits until the Cluster lists the addresses of exactly its first service claims.
func (m *management) listsServices(count int) (list string) {
	m.T.Helper()
	for i := range count {
		list += fmt.Sprintf(",%s-%[1]s", m.answered(fmt.Sprintf("prod-service-%d", i)))
	}
	require.Eventually(m.T, "the Cluster lists "+list[1:], func() bool {
		return get[clusterv1.Cluster](m, "prod").Annotations[v1alpha1.ServiceAddressesAnnotation] == list[1:]
	})
	return list[1:]
}

func TestVIPAndServiceAddresses(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.29")
	m.start()
	cluster := get[clusterv1.Cluster](m, "prod")
	m.patch(cluster, `{"metadata": {"finalizers": ["example.com/machines"], "annotations": {%q: "lan"}}}`, v1alpha1.VIPPoolAnnotation)
	m.clusterShows("prod", "Ready", "")
	cluster = get[clusterv1.Cluster](m, "prod")
	require.Equal(t, "the annotation", cluster.Annotations[v1alpha1.VIPAnnotation], "10.0.0.10")
	require.Equal(t, "the endpoint", cluster.Spec.ControlPlaneEndpoint, clusterv1.APIEndpoint{Host: "10.0.0.10", Port: 6443})

	m.annotate(cluster, v1alpha1.ServicePoolAnnotation, "lan")
	three := m.listsServices(3)
	m.annotate(cluster, v1alpha1.ServiceCountAnnotation, "5")
	require.Equal(t, "the first three of five", m.listsServices(5)[:len(three)], three)
	m.annotate(cluster, v1alpha1.ServiceCountAnnotation, "2")
	m.gone("prod-service-2", "prod-service-3", "prod-service-4")
	require.Text(t, three, m.listsServices(2))
	held := m.Holdings()
	require.Equal(t, "claims", len(held), 3)

	// Nothing but the end of the Cluster frees them.
	m.annotate(cluster, v1alpha1.ServiceCountAnnotation, "two")
	m.clusterShows("prod", "InvalidAnnotation", `"two" is not a number`)
	m.unannotate(cluster, v1alpha1.ServicePoolAnnotation)
	m.unannotate(cluster, v1alpha1.VIPPoolAnnotation)
	m.delete(m.claim("prod-vip"))
	m.settle()
	m.keeps(held)
	m.clusterShows("prod", "Ready", "")
	// Deleting their namespace deletes the Cluster and its claims together.
	m.delete(cluster)
	m.delete(m.claim("prod-service-1"))
	m.settle()
	m.keeps(held)

	m.patch(cluster, `{"metadata": {"finalizers": null}}`)
	m.gone("prod-vip", "prod-service-0", "prod-service-1")
	m.RequireNames()
}

func TestEndpointsThatAreLeftAlone(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.29")
	m.start()
	asks := map[string]string{v1alpha1.VIPPoolAnnotation: "lan"}
	named, classy := kube.Cluster(m.namespace, "named", asks), kube.Cluster(m.namespace, "classy", asks)
	named.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "api.example.com", Port: 443}
	classy.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "vsphere"}, Version: "v1.34.0"}
	for _, cluster := range []*clusterv1.Cluster{named.DeepCopy(), classy.DeepCopy()} {
		m.create(cluster)
		m.clusterShows(cluster.Name, "Ready", "")
		after := get[clusterv1.Cluster](m, cluster.Name)
		require.Equal(t, "the endpoint", after.Spec.ControlPlaneEndpoint, cluster.Spec.ControlPlaneEndpoint)
		require.Equal(t, "the annotation", after.Annotations[v1alpha1.VIPAnnotation], m.answered(cluster.Name+"-vip"))
	}
}

func TestBadClusterAnnotations(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.29")
	m.poolObject("broken", v1alpha1.PoolSpec{Pool: "lna"})
	m.start()
	cluster := get[clusterv1.Cluster](m, "prod")
	m.annotate(cluster, v1alpha1.VIPPoolAnnotation, "absent")
	m.clusterShows("prod", "PoolNotReady", `"absent"`)
	m.annotate(cluster, v1alpha1.VIPPoolAnnotation, "broken")
	m.clusterShows("prod", "PoolNotReady", `"lna"`)
	m.annotate(cluster, v1alpha1.VIPPoolAnnotation, "lan")
	m.clusterShows("prod", "Ready", "")
	held := map[string]string{"prod-vip": m.answered("prod-vip")}

	copied := kube.Cluster(m.namespace, "copy", get[clusterv1.Cluster](m, "prod").Annotations)
	m.create(copied)
	m.clusterShows("copy", "InvalidAnnotation", "copied from another Cluster")
	m.unannotate(copied, v1alpha1.VIPTokenAnnotation)
	m.clusterShows("copy", "AllocationFailed", "prod-vip")
	require.Equal(t, "the endpoint", get[clusterv1.Cluster](m, "copy").Spec.ControlPlaneEndpoint.Host, "")
	m.keeps(held)
	m.annotate(copied, v1alpha1.VIPAnnotation, "10.0.0.20")
	m.clusterShows("copy", "Ready", "")
	held["copy-vip"] = "10.0.0.20"
	m.keeps(held)

	m.annotate(copied, v1alpha1.ServicePoolAnnotation, "absent")
	m.annotate(copied, v1alpha1.ServiceCountAnnotation, "1000000")
	m.clusterShows("copy", "InvalidAnnotation", "from 0 to 512")
}
