package controller

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
)

// isInUse reports whether the consumer or the Cluster still needs the address of a deleted claim.
func (s *subject) isInUse() bool {
	// The garbage collector's finalizers wait for the IPAddress, and so for the release.
	isConsumers := func(finalizer string) bool {
		return finalizer != v1alpha1.ClaimFinalizer && finalizer != metav1.FinalizerDeleteDependents && finalizer != metav1.FinalizerOrphanDependents
	}
	return slices.ContainsFunc(s.claim.Finalizers, isConsumers) || (s.cluster != nil && listsClaim(s.cluster, s.claim))
}

// release removes the IPAddress before it frees the address, so that no two ever show the same one.
func (r *claimReconciler) release(ctx context.Context, s *subject) error {
	if !controllerutil.ContainsFinalizer(s.claim, v1alpha1.ClaimFinalizer) {
		return nil
	}
	bearer, _ := r.bearerOf(s.claim, s.address) // the token is enough
	if s.address != nil {
		if err := r.deleteAddress(ctx, s.address); err != nil {
			return err
		}
	}
	if err := r.service.Unbind(ctx, bearer); err != nil {
		r.warn(s.claim, "ReleaseFailed", err.Error())
		return err
	}
	r.audit.forget(client.ObjectKeyFromObject(s.claim))
	return r.patch(ctx, s.claim, func() { controllerutil.RemoveFinalizer(s.claim, v1alpha1.ClaimFinalizer) })
}

// dropLeftover lets go of an IPAddress whose claim was removed by force. The audit reports
// the claim in the store.
func (r *claimReconciler) dropLeftover(ctx context.Context, key client.ObjectKey, address *ipamv1.IPAddress) error {
	if address == nil {
		r.audit.forget(key)
		return nil
	}
	if !isDeleting(address) || isPaused(address) || r.kindOf(address.Spec.PoolRef) == nil {
		return nil
	}
	if claim, err := find[ipamv1.IPAddressClaim](ctx, r.live, key.Namespace, key.Name); claim != nil || err != nil {
		return err
	}
	return r.deleteAddress(ctx, address)
}
