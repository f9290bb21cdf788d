package controller

import (
	"cmp"
	"context"
	"net/netip"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// consulPool is a ConsulIPPool or a GlobalConsulIPPool.
type consulPool struct {
	whole  client.Object
	spec   *v1alpha1.PoolSpec
	status *v1alpha1.PoolStatus
}

func (p consulPool) object() client.Object { return p.whole }

func (p consulPool) request() (model.Request, error) {
	r := model.Request{Pool: p.spec.Pool, Spec: model.Spec{Labels: p.spec.Labels, Selector: p.spec.PoolSelector}}
	var err error
	if r.Kind, err = model.ParseKind(cmp.Or(p.spec.Role, string(model.KindNode))); err != nil || (r.Kind != model.KindNode && r.Kind != model.KindVIP) {
		return r, model.Invalid("role", "spec.role is %.100q: use node or vip.", p.spec.Role)
	}
	if p.spec.Family != "" {
		family, err := addrs.ParseFamily(p.spec.Family)
		if err != nil {
			return r, model.Invalid("family", "spec.family is %.100q: use ipv4 or ipv6.", p.spec.Family)
		}
		r.Families = []addrs.Family{family}
	}
	if p.spec.Retain != "" {
		if r.Retain, err = model.ParseDuration(p.spec.Retain); err != nil {
			return r, model.Invalid("retain", "spec.retain is %.100q: use a duration such as 12h or 30d.", p.spec.Retain)
		}
	}
	return r, r.CheckTemplate()
}

func (p consulPool) subnet(grant *model.Grant) (int, netip.Addr, error) { return grant.Link() }

func (p consulPool) report(ctx context.Context, b *base, capacity model.Capacity, refusal error) error {
	ready := conditionOf(clusterv1.ReadyCondition, p.whole, refusal)
	isNews := differs(meta.FindStatusCondition(p.status.Conditions, ready.Type), ready)
	err := b.patchStatus(ctx, p.whole, func() {
		meta.SetStatusCondition(&p.status.Conditions, ready)
		p.status.Pools, p.status.Addresses = capacity.Pools, nil
		if refusal == nil {
			p.status.Addresses = &v1alpha1.Counts{Total: clamp(capacity.Total), Used: clamp(capacity.Used), Free: clamp(capacity.Free)}
		}
	})
	if err == nil && refusal != nil && isNews {
		b.warn(p.whole, ready.Reason, ready.Message)
	}
	return err
}

// clamp stops at the largest number that every JSON reader keeps.
func clamp(count addrs.Count) int64 {
	const largest = 1<<53 - 1
	if addrs.CountOf(largest).Less(count) {
		return largest
	}
	return count.Big().Int64()
}
