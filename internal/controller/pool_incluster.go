package controller

import (
	"context"
	"net/netip"

	"go4.org/netipx"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/controller/api/incluster"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// inClusterPool is an InClusterIPPool or a GlobalInClusterIPPool.
type inClusterPool struct {
	whole  client.Object
	kind   string
	spec   *incluster.PoolSpec
	status *incluster.PoolStatus
}

func (p inClusterPool) object() client.Object { return p.whole }

func (p inClusterPool) request() (model.Request, error) {
	listed, err := p.listed()
	r := model.Request{Pool: p.whole.GetAnnotations()[v1alpha1.PoolAnnotation], Spec: model.Spec{Kind: model.KindNode, Within: listed.Ranges()}}
	if err != nil {
		return r, err
	}
	return r, r.CheckTemplate()
}

// listed returns the addresses that the in-cluster provider would hand out.
func (p inClusterPool) listed() (addrs.Set, error) {
	ranges, err := addrs.ParseRanges(p.spec.Addresses...)
	if err != nil {
		return nil, model.Invalid("addresses", "In spec.addresses, %v.", err)
	}
	excluded, err := addrs.ParseRanges(p.spec.ExcludedAddresses...)
	if err != nil {
		return nil, model.Invalid("excludedAddresses", "In spec.excludedAddresses, %v.", err)
	}
	gateway, err := p.gateway()
	if err != nil {
		return nil, err
	}
	all, unusable := ranges.Set(), excluded.Set()
	if len(all) == 0 {
		return nil, model.Invalid("addresses", "spec.addresses is empty.")
	}
	subnet, err := all[0].From().Prefix(p.spec.Prefix)
	if err != nil {
		return nil, model.Invalid("prefix", "spec.prefix is %d, which is no prefix length of %s.", p.spec.Prefix, all[0].From())
	}
	if gateway.IsValid() {
		unusable = append(unusable, addrs.One(gateway))
	}
	if !p.spec.AllocateReservedIPAddresses {
		unusable = append(unusable, addrs.Reserved(subnet)...)
	}
	usable := all.Minus(unusable)
	if len(usable) == 0 {
		return nil, model.Invalid("addresses", "Every address of spec.addresses is excluded or reserved.")
	}
	return usable, nil
}

func (p inClusterPool) gateway() (netip.Addr, error) {
	if p.spec.Gateway == "" {
		return netip.Addr{}, nil
	}
	gateway, err := addrs.ParseAddr(p.spec.Gateway)
	if err != nil {
		return netip.Addr{}, model.Invalid("gateway", "In spec.gateway, %v.", err)
	}
	return gateway, nil
}

func (p inClusterPool) subnet(*model.Grant) (int, netip.Addr, error) {
	gateway, err := p.gateway()
	return p.spec.Prefix, gateway, err
}

func (p inClusterPool) report(ctx context.Context, b *base, capacity model.Capacity, refusal error) error {
	addresses, err := p.addresses(ctx, b.client)
	if err != nil {
		return err
	}
	if isDeleting(p.whole) && len(addresses) == 0 {
		return b.patch(ctx, p.whole, func() { controllerutil.RemoveFinalizer(p.whole, incluster.PoolFinalizer) })
	}
	counts := incluster.Counts{Total: clamp(capacity.Total), Used: clamp(capacity.Used), Free: clamp(capacity.Free)}
	if listed, err := p.listed(); err == nil {
		for _, address := range addresses {
			if !listed.Covers(netipx.IPRangeFrom(address, address)) {
				counts.OutOfRange++
			}
		}
	}
	// The kind has no conditions, so an event names the cause when the counts drop to nothing.
	if refusal != nil && (p.status.Addresses == nil || *p.status.Addresses != counts) {
		b.warn(p.whole, reasonOf(refusal), refusal.Error())
	}
	return b.patchStatus(ctx, p.whole, func() { p.status.Addresses = &counts })
}

// addresses returns those of the IPAddresses that refer to the pool.
func (p inClusterPool) addresses(ctx context.Context, reader client.Reader) (addresses []netip.Addr, err error) {
	var all ipamv1.IPAddressList
	err = reader.List(ctx, &all, client.InNamespace(p.whole.GetNamespace()), client.UnsafeDisableDeepCopy)
	for i := range all.Items {
		if spec := &all.Items[i].Spec; spec.PoolRef.Kind == p.kind && spec.PoolRef.Name == p.whole.GetName() {
			address, _ := addrs.ParseAddr(spec.Address) // one that does not parse is out of range
			addresses = append(addresses, address)
		}
	}
	return addresses, err
}
