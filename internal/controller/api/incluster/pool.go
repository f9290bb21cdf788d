// Package incluster declares as much of the in-cluster provider's pool objects as the
// controller reads and patches. Their CRDs are that provider's.
//
// +kubebuilder:object:generate=true
// +groupName=ipam.cluster.x-k8s.io
// +versionName=v1alpha2
package incluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the stored one, which is read without that provider's conversion webhook.
var GroupVersion = schema.GroupVersion{Group: "ipam.cluster.x-k8s.io", Version: "v1alpha2"}

// PoolFinalizer keeps a pool object while an IPAddress refers to it.
const PoolFinalizer = "ipam.cluster.x-k8s.io/ProtectPool"

// AddToScheme registers both kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &InClusterIPPool{}, &InClusterIPPoolList{}, &GlobalInClusterIPPool{}, &GlobalInClusterIPPoolList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// PoolSpec lists addresses of one subnet.
type PoolSpec struct {
	Addresses []string `json:"addresses"`
	Prefix    int      `json:"prefix"`
	Gateway   string   `json:"gateway,omitempty"`

	ExcludedAddresses           []string `json:"excludedAddresses,omitempty"`
	AllocateReservedIPAddresses bool     `json:"allocateReservedIPAddresses,omitempty"`
}

// PoolStatus has no conditions.
type PoolStatus struct {
	Addresses *Counts `json:"ipAddresses,omitempty"`
}

// Counts are what `kubectl get` shows.
type Counts struct {
	Total int64 `json:"total"`
	Used  int64 `json:"used"`
	Free  int64 `json:"free"`
	// OutOfRange counts the pool's IPAddresses that it no longer lists.
	OutOfRange int64 `json:"outOfRange"`
}

// InClusterIPPool serves one namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type InClusterIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PoolSpec   `json:"spec,omitempty"`
	Status PoolStatus `json:"status,omitempty"`
}

// InClusterIPPoolList is a list of InClusterIPPool.
//
// +kubebuilder:object:root=true
type InClusterIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []InClusterIPPool `json:"items"`
}

// GlobalInClusterIPPool serves every namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
type GlobalInClusterIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PoolSpec   `json:"spec,omitempty"`
	Status PoolStatus `json:"status,omitempty"`
}

// GlobalInClusterIPPoolList is a list of GlobalInClusterIPPool.
//
// +kubebuilder:object:root=true
type GlobalInClusterIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GlobalInClusterIPPool `json:"items"`
}
