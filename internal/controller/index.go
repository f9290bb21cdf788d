package controller

import (
	"context"
	"errors"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The cache's indexes.
const (
	byCluster = "cluster"
	byPool    = "pool"
)

func poolIndexValue(ref ipamv1.IPPoolReference) string { return ref.Kind + "/" + ref.Name }

func (b *base) addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	ifServed := func(ref ipamv1.IPPoolReference, value string) []string {
		if b.kindOf(ref) == nil {
			return nil
		}
		return []string{value}
	}
	return errors.Join(
		indexer.IndexField(ctx, &ipamv1.IPAddressClaim{}, byCluster, func(object client.Object) []string {
			claim := object.(*ipamv1.IPAddressClaim)
			return ifServed(claim.Spec.PoolRef, clusterNameOf(claim))
		}),
		indexer.IndexField(ctx, &ipamv1.IPAddressClaim{}, byPool, func(object client.Object) []string {
			ref := object.(*ipamv1.IPAddressClaim).Spec.PoolRef
			return ifServed(ref, poolIndexValue(ref))
		}),
	)
}

// claimsIndexed maps an event to the claims of a namespace, or of all, that have a value in an index.
func (b *base) claimsIndexed(ctx context.Context, namespace, index, value string) []reconcile.Request {
	var claims ipamv1.IPAddressClaimList
	if err := b.client.List(ctx, &claims, client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list claims", index, value)
	}
	requests := make([]reconcile.Request, len(claims.Items))
	for i := range claims.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&claims.Items[i])
	}
	return requests
}
