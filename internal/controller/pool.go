package controller

import (
	"context"
	"net/netip"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/controller/api/incluster"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// pool adapts one pool object to the reconcilers.
type pool interface {
	object() client.Object
	// request is what the pool's claims ask the store for, less their owner, name and namespace.
	request() (model.Request, error)
	// subnet gives a granted address its prefix length and, if it has one, its gateway.
	subnet(grant *model.Grant) (bits int, gateway netip.Addr, err error)
	// report writes the status. refusal is why there is no capacity.
	report(ctx context.Context, b *base, capacity model.Capacity, refusal error) error
}

type poolKind struct {
	name     string
	isGlobal bool
	empty    func() pool
	list     client.ObjectList
}

// servedKinds is in the order in which a Cluster's annotation is resolved.
func servedKinds(options Options) []poolKind {
	kinds := []poolKind{
		{"ConsulIPPool", false, func() pool {
			p := &v1alpha1.ConsulIPPool{}
			return consulPool{p, &p.Spec, &p.Status}
		}, &v1alpha1.ConsulIPPoolList{}},
		{"GlobalConsulIPPool", true, func() pool {
			p := &v1alpha1.GlobalConsulIPPool{}
			return consulPool{p, &p.Spec, &p.Status}
		}, &v1alpha1.GlobalConsulIPPoolList{}},
	}
	if !options.ServeInClusterPools {
		return kinds
	}
	return append(kinds,
		poolKind{"InClusterIPPool", false, func() pool {
			p := &incluster.InClusterIPPool{}
			return inClusterPool{p, "InClusterIPPool", &p.Spec, &p.Status}
		}, &incluster.InClusterIPPoolList{}},
		poolKind{"GlobalInClusterIPPool", true, func() pool {
			p := &incluster.GlobalInClusterIPPool{}
			return inClusterPool{p, "GlobalInClusterIPPool", &p.Spec, &p.Status}
		}, &incluster.GlobalInClusterIPPoolList{}},
	)
}

// kindOf returns nil for another provider's pool.
func (b *base) kindOf(ref ipamv1.IPPoolReference) *poolKind {
	for i := range b.kinds {
		if b.kinds[i].name == ref.Kind && ref.APIGroup == v1alpha1.GroupVersion.Group {
			return &b.kinds[i]
		}
	}
	return nil
}

func (k *poolKind) ref(name string) ipamv1.IPPoolReference {
	return ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: k.name, Name: name}
}

// find returns the pool object that a namespace knows by the name, or nil.
func (k *poolKind) find(ctx context.Context, reader client.Reader, namespace, name string) (pool, error) {
	if k.isGlobal {
		namespace = ""
	}
	p := k.empty()
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, p.object()); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return p, nil
}
