package v1alpha1

// Prefix begins every annotation and label of the controller.
const Prefix = "consul.ipam.cluster.x-k8s.io/"

// Annotations that the controller keeps on an IPAddressClaim. They survive a move and a
// restore, which its UID and status do not. The IPAddress has the token and the id too.
const (
	TokenAnnotation   = Prefix + "token"
	IDAnnotation      = Prefix + "id"
	AddressAnnotation = Prefix + "address"
	MarkAnnotation    = Prefix + "mark"
)

// Annotations that the user sets on a Cluster.
const (
	VIPPoolAnnotation      = Prefix + "vip-pool"
	ServicePoolAnnotation  = Prefix + "service-pool"
	ServiceCountAnnotation = Prefix + "service-count"
)

// Annotations that the controller adds to a Cluster. The tokens are in the order of the
// addresses, and let a restored Cluster find its claims before their objects are back.
const (
	VIPAnnotation              = Prefix + "vip"
	VIPTokenAnnotation         = Prefix + "vip-token"
	ServiceAddressesAnnotation = Prefix + "service-addresses"
	ServiceTokensAnnotation    = Prefix + "service-tokens"
)

// PoolAnnotation, on a pool object of the in-cluster provider, names the store's pool.
const PoolAnnotation = Prefix + "pool"

// UseLabel is "vip" or "service" on the IPAddressClaims that a Cluster's annotations ask for.
const UseLabel = Prefix + "use"

// ClusterCondition is set on a Cluster that asks for addresses.
const ClusterCondition = "IPAMAddressesReady"

// The finalizers have the in-cluster provider's names, so that its objects need no change.
const (
	ClaimFinalizer   = "ipam.cluster.x-k8s.io/ReleaseAddress"
	AddressFinalizer = "ipam.cluster.x-k8s.io/ProtectAddress"
)
