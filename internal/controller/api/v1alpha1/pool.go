// Package v1alpha1 holds the pool objects that an IPAddressClaim can refer to.
// `make manifests` turns it into their CRDs.
//
// +kubebuilder:object:generate=true
// +groupName=ipam.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of both kinds.
var GroupVersion = schema.GroupVersion{Group: "ipam.cluster.x-k8s.io", Version: "v1alpha1"}

// AddToScheme registers both kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ConsulIPPool{}, &ConsulIPPoolList{}, &GlobalConsulIPPool{}, &GlobalConsulIPPoolList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// PoolSpec says what claims ask the store for. The ranges are in the store's pools.
type PoolSpec struct {
	// Pool names a pool of the store. With neither it nor poolSelector, the pools are chosen by role and namespace.
	// +optional
	Pool string `json:"pool,omitempty"`

	// PoolSelector admits only the store's pools that have all these labels.
	// +optional
	PoolSelector map[string]string `json:"poolSelector,omitempty"`

	// Role is the kind of the claims: node (the default) or vip.
	// +optional
	Role string `json:"role,omitempty"`

	// Family is ipv4 or ipv6. The default is ipv4 where the pools have it.
	// +optional
	Family string `json:"family,omitempty"`

	// Labels are put on the claims in the store.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Retain keeps a deleted claim's address this long, such as 30d, for a new claim of the same cluster and name.
	// +optional
	Retain string `json:"retain,omitempty"`
}

// PoolStatus is what the store says of the pools that the spec leads to.
type PoolStatus struct {
	// Conditions holds Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Pools names the store's pools, in the order in which claims try them.
	// +optional
	Pools []string `json:"pools,omitempty"`

	// Addresses counts the addresses of those pools, whoever holds them.
	// +optional
	Addresses *Counts `json:"ipAddresses,omitempty"`
}

// Counts stop at 2^53-1, the largest number that every JSON reader keeps.
type Counts struct {
	Total int64 `json:"total"`
	Used  int64 `json:"used"`
	Free  int64 `json:"free"`
}

// ConsulIPPool answers the IPAddressClaims of its namespace from the store's pools.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/provider=ipam-consul"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Pools",type=string,JSONPath=`.status.pools`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.ipAddresses.total`
// +kubebuilder:printcolumn:name="Used",type=integer,JSONPath=`.status.ipAddresses.used`
// +kubebuilder:printcolumn:name="Free",type=integer,JSONPath=`.status.ipAddresses.free`
type ConsulIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PoolSpec   `json:"spec,omitempty"`
	Status PoolStatus `json:"status,omitempty"`
}

// ConsulIPPoolList is a list of ConsulIPPool.
//
// +kubebuilder:object:root=true
type ConsulIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ConsulIPPool `json:"items"`
}

// GlobalConsulIPPool answers the IPAddressClaims of every namespace from the store's pools.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/provider=ipam-consul"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Pools",type=string,JSONPath=`.status.pools`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.ipAddresses.total`
// +kubebuilder:printcolumn:name="Used",type=integer,JSONPath=`.status.ipAddresses.used`
// +kubebuilder:printcolumn:name="Free",type=integer,JSONPath=`.status.ipAddresses.free`
type GlobalConsulIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PoolSpec   `json:"spec,omitempty"`
	Status PoolStatus `json:"status,omitempty"`
}

// GlobalConsulIPPoolList is a list of GlobalConsulIPPool.
//
// +kubebuilder:object:root=true
type GlobalConsulIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GlobalConsulIPPool `json:"items"`
}
