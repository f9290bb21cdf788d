package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
)

// ensureClaim returns the answer of the claim at a position, or an *explained while there is none.
func (r *clusterReconciler) ensureClaim(ctx context.Context, cluster *clusterv1.Cluster, u use, position int, known slot) (slot, error) {
	name := u.claimName(cluster, position)
	claim, err := find[ipamv1.IPAddressClaim](ctx, r.client, cluster.Namespace, name)
	switch {
	case err != nil:
		return slot{}, err
	case claim == nil:
		return slot{}, r.createClaim(ctx, cluster, u, name, known)
	case claim.Labels[v1alpha1.UseLabel] != u.label || clusterNameOf(claim) != cluster.Name:
		return slot{}, &explained{ipamv1.IPAddressClaimReadyAllocationFailedReason,
			fmt.Sprintf("The IPAddressClaim %s was not made for this Cluster's annotations. Rename it or the Cluster.", name)}
	case isLeaving(claim, cluster):
		return slot{}, waitingFor(name)
	case isOutdated(claim, cluster.Annotations[u.poolKey], known):
		if err := r.deleteClaim(ctx, claim); err != nil {
			return slot{}, err
		}
		return slot{}, waitingFor(name)
	}
	// A restore strips the owner.
	if len(claim.OwnerReferences) == 0 && !isDeleting(claim) {
		var ownErr error
		if err := r.patch(ctx, claim, func() { ownErr = controllerutil.SetOwnerReference(cluster, claim, r.client.Scheme()) }); err != nil || ownErr != nil {
			return slot{}, cmp.Or(err, ownErr)
		}
	}
	return r.answerOf(claim)
}

// isLeaving holds for a claim that is on its way out, such as that of an earlier Cluster of the name.
func isLeaving(claim *ipamv1.IPAddressClaim, cluster *clusterv1.Cluster) bool {
	isAnothers := slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == clusterv1.ClusterKind && owner.UID != cluster.UID
	})
	return (isDeleting(claim) || isAnothers) && !listsClaim(cluster, claim)
}

// isOutdated holds for a claim that was never answered, and asks for other things than the annotations now do.
func isOutdated(claim *ipamv1.IPAddressClaim, pool string, known slot) bool {
	if known.token != "" || claim.Annotations[v1alpha1.IDAnnotation] != "" || !meta.IsStatusConditionFalse(claim.Status.Conditions, ipamv1.IPAddressClaimReadyCondition) {
		return false
	}
	return claim.Spec.PoolRef.Name != pool || claim.Annotations[v1alpha1.AddressAnnotation] != known.addressText()
}

func (r *clusterReconciler) answerOf(claim *ipamv1.IPAddressClaim) (slot, error) {
	ready := meta.FindStatusCondition(claim.Status.Conditions, ipamv1.IPAddressClaimReadyCondition)
	if ready != nil && ready.Status == metav1.ConditionFalse {
		return slot{}, &explained{ready.Reason, fmt.Sprintf("The IPAddressClaim %s: %s", claim.Name, ready.Message)}
	}
	bearer, err := r.bearerOf(claim, nil)
	if ready == nil || err != nil || bearer.ID.IsZero() || !bearer.Address.IsValid() {
		return slot{}, waitingFor(claim.Name)
	}
	return slot{bearer.Address, bearer.Token}, nil
}

// createClaim gives the claim what the Cluster remembers of it, which after a restore is all that it needs.
func (r *clusterReconciler) createClaim(ctx context.Context, cluster *clusterv1.Cluster, u use, name string, known slot) error {
	ref, err := r.resolvePool(ctx, cluster, u)
	if err != nil {
		return err
	}
	claim := &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: name,
			Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name, v1alpha1.UseLabel: u.label},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: cluster.Name, PoolRef: ref},
	}
	if filter, ok := cluster.Labels[clusterv1.WatchLabel]; ok {
		claim.Labels[clusterv1.WatchLabel] = filter
	}
	annotate(&claim.ObjectMeta, v1alpha1.TokenAnnotation, string(known.token))
	annotate(&claim.ObjectMeta, v1alpha1.AddressAnnotation, known.addressText())
	// Without blockOwnerDeletion: the claim waits for the Cluster to go, and not the reverse.
	if err := controllerutil.SetOwnerReference(cluster, claim, r.client.Scheme()); err != nil {
		return err
	}
	if err := r.client.Create(ctx, claim); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return waitingFor(name)
}

func (r *clusterReconciler) resolvePool(ctx context.Context, cluster *clusterv1.Cluster, u use) (ipamv1.IPPoolReference, error) {
	name := cluster.Annotations[u.poolKey]
	for _, kind := range r.kinds {
		if p, err := kind.find(ctx, r.client, cluster.Namespace, name); p != nil || err != nil {
			return kind.ref(name), err
		}
	}
	return ipamv1.IPPoolReference{}, &explained{ipamv1.IPAddressClaimReadyPoolNotReadyReason, fmt.Sprintf(
		"The annotation %s is %.253q, and there is no ConsulIPPool of that name in this namespace, nor a GlobalConsulIPPool.", u.poolKey, name)}
}

// deleteSurplus spares an answered claim unless a count says that it is one too many.
func (r *clusterReconciler) deleteSurplus(ctx context.Context, cluster *clusterv1.Cluster, u use, wanted map[string]bool) error {
	var claims ipamv1.IPAddressClaimList
	if err := r.client.List(ctx, &claims, client.InNamespace(cluster.Namespace), client.MatchingFields{byCluster: cluster.Name},
		client.MatchingLabels{v1alpha1.UseLabel: u.label}); err != nil {
		return err
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		isSurplus := !wanted[claim.Name] && (cluster.Annotations[u.poolKey] != "" || isOutdated(claim, "", slot{}))
		if isSurplus && !isDeleting(claim) {
			if err := r.deleteClaim(ctx, claim); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *clusterReconciler) deleteClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	return client.IgnoreNotFound(r.client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion}))
}
