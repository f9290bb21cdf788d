package controller

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// belongsTo tells a claim's IPAddress from that of an earlier claim of the same name, which
// still has the pool object for an owner. One with no owner at all was restored from a backup.
func belongsTo(address *ipamv1.IPAddress, claim *ipamv1.IPAddressClaim) bool {
	owner := metav1.GetControllerOfNoCopy(address)
	token, claimToken := address.Annotations[v1alpha1.TokenAnnotation], claim.Annotations[v1alpha1.TokenAnnotation]
	switch {
	case address.Spec.PoolRef != claim.Spec.PoolRef:
		return false
	case owner != nil && owner.UID == claim.UID:
		return true
	case token != "" && claimToken != "":
		return token == claimToken
	}
	return len(address.OwnerReferences) == 0 && !isDeleting(address)
}

// makeWay deletes an earlier claim's IPAddress, unless that is the only record of its address.
func (r *claimReconciler) makeWay(ctx context.Context, s *subject) error {
	isRecorded := s.address.Annotations[v1alpha1.IDAnnotation] != ""
	if r.kindOf(s.address.Spec.PoolRef) != nil && (isDeleting(s.address) || (isRecorded && len(s.address.OwnerReferences) > 0)) {
		return r.deleteAddress(ctx, s.address)
	}
	return r.refuse(ctx, s.claim, fmt.Errorf("the IPAddress %s (%s) is that of an earlier claim: delete it once no machine has that address", s.address.Name, s.address.Spec.Address))
}

// ensureAddress creates the IPAddress, or gives one that exists what a restore took from it.
func (r *claimReconciler) ensureAddress(ctx context.Context, s *subject, bearer *model.Bearer, bound *model.Grant) error {
	if s.address != nil {
		var err error
		patchErr := r.patch(ctx, s.address, func() { err = r.decorate(s, s.address, bearer, bound) })
		return errors.Join(err, patchErr)
	}
	bits, gateway, err := s.pool.subnet(bound)
	if err != nil {
		return err
	}
	address := &ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.claim.Namespace, Name: s.claim.Name},
		Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: s.claim.Name}, PoolRef: s.claim.Spec.PoolRef,
			Address: bound.Blocks[0].Addr().String(), Prefix: new(int32(bits)),
		},
	}
	if gateway.IsValid() {
		address.Spec.Gateway = gateway.String()
	}
	if err := r.decorate(s, address, bearer, bound); err != nil {
		return err
	}
	return r.client.Create(ctx, address)
}

func (r *claimReconciler) decorate(s *subject, address *ipamv1.IPAddress, bearer *model.Bearer, bound *model.Grant) error {
	annotate(&address.ObjectMeta, v1alpha1.TokenAnnotation, string(bearer.Token))
	annotate(&address.ObjectMeta, v1alpha1.IDAnnotation, bound.ID.String())
	if cluster := s.claim.Labels[clusterv1.ClusterNameLabel]; cluster != "" {
		metav1.SetMetaDataLabel(&address.ObjectMeta, clusterv1.ClusterNameLabel, cluster)
	}
	if isDeleting(address) || isDeleting(s.claim) {
		return nil
	}
	controllerutil.AddFinalizer(address, v1alpha1.AddressFinalizer)
	if s.pool != nil && !isDeleting(s.pool.object()) {
		notController := func(ref *metav1.OwnerReference) { ref.Controller, ref.BlockOwnerDeletion = new(false), new(true) }
		if err := controllerutil.SetOwnerReference(s.pool.object(), address, r.client.Scheme(), notController); err != nil {
			return err
		}
	}
	return controllerutil.SetControllerReference(s.claim, address, r.client.Scheme())
}

func (r *claimReconciler) deleteAddress(ctx context.Context, address *ipamv1.IPAddress) error {
	err := r.patch(ctx, address, func() { controllerutil.RemoveFinalizer(address, v1alpha1.AddressFinalizer) })
	if err == nil && !isDeleting(address) {
		err = r.client.Delete(ctx, address, client.Preconditions{UID: &address.UID})
	}
	return client.IgnoreNotFound(err)
}
