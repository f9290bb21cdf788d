package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
)

// Namespace returns a namespace to create.
func Namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// Cluster returns a Cluster that needs no infrastructure.
func Cluster(namespace, name string, annotations map[string]string) *clusterv1.Cluster {
	return &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: annotations},
		Spec:       clusterv1.ClusterSpec{Paused: new(false)},
	}
}

// PoolRef refers to a pool object of this controller or of the in-cluster provider.
func PoolRef(kind, name string) ipamv1.IPPoolReference {
	return ipamv1.IPPoolReference{APIGroup: ipamv1.GroupVersion.Group, Kind: kind, Name: name}
}

// Claim returns a claim as an infrastructure provider makes it, with only a label to name its Cluster.
func Claim(namespace, name, cluster string, pool ipamv1.IPPoolReference) *ipamv1.IPAddressClaim {
	claim := &ipamv1.IPAddressClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: ipamv1.IPAddressClaimSpec{PoolRef: pool}}
	if cluster != "" {
		claim.Labels = map[string]string{clusterv1.ClusterNameLabel: cluster}
	}
	return claim
}
