package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// The reasons of a Cluster's condition, beside those that it passes on from its claims.
const (
	invalidAnnotationReason = "InvalidAnnotation"
	waitingReason           = "WaitingForAddress"
)

// clusterReconciler turns a Cluster's annotations into IPAddressClaims, and their answers into annotations.
type clusterReconciler struct{ *base }

func (r *clusterReconciler) setup(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).
		For(&clusterv1.Cluster{}).
		Watches(&ipamv1.IPAddressClaim{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, claim client.Object) []reconcile.Request {
			if claim.GetLabels()[v1alpha1.UseLabel] == "" {
				return nil
			}
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: claim.GetNamespace(), Name: clusterNameOf(claim.(*ipamv1.IPAddressClaim))}}}
		}))
	for _, kind := range r.kinds {
		b.Watches(kind.empty().object(), handler.EnqueueRequestsFromMapFunc(r.clustersNaming), builder.WithPredicates(exceptStatus))
	}
	return b.WithOptions(withWorkers(4)).Complete(r)
}

func (r *clusterReconciler) clustersNaming(ctx context.Context, pool client.Object) (requests []reconcile.Request) {
	var clusters clusterv1.ClusterList
	if err := r.client.List(ctx, &clusters, client.InNamespace(pool.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list Clusters")
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if slices.ContainsFunc(uses, func(u use) bool { return cluster.Annotations[u.poolKey] == pool.GetName() }) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(cluster)})
		}
	}
	return requests
}

func (r *clusterReconciler) Reconcile(ctx context.Context, key reconcile.Request) (done reconcile.Result, err error) {
	cluster, err := find[clusterv1.Cluster](ctx, r.client, key.Namespace, key.Name)
	if cluster == nil || isDeleting(cluster) || isPaused(cluster) || !r.passesFilter(cluster) {
		return done, err
	}
	var trouble *explained
	for _, u := range uses {
		err := r.provide(ctx, cluster, u)
		if refusal, ok := errors.AsType[*explained](err); ok {
			trouble = cmp.Or(trouble, refusal)
		} else if err != nil {
			return retryIfStale(done, err)
		}
	}
	return retryIfStale(done, r.setCondition(ctx, cluster, trouble))
}

// provide makes the claims of one use, lists their addresses, and deletes the surplus. It
// returns an *explained while an address is missing.
func (r *clusterReconciler) provide(ctx context.Context, cluster *clusterv1.Cluster, u use) error {
	listed, err := u.read(cluster)
	if err != nil {
		return &explained{invalidAnnotationReason, model.DetailOf(err)}
	}
	count, err := u.count(cluster, listed)
	if err != nil {
		return &explained{invalidAnnotationReason, model.DetailOf(err)}
	}
	var (
		slots   []slot
		names   = map[string]bool{}
		trouble *explained
	)
	for i := range count {
		var known slot
		if i < len(listed) {
			known = listed[i]
		}
		names[u.claimName(cluster, i)] = true
		answered, err := r.ensureClaim(ctx, cluster, u, i, known)
		if refusal, ok := errors.AsType[*explained](err); ok {
			answered, trouble = known, cmp.Or(trouble, refusal)
		} else if err != nil {
			return err
		}
		// The list has no gaps, so that an address never changes its place.
		if answered.address.IsValid() && len(slots) == i {
			slots = append(slots, answered)
		}
	}
	if err := r.patch(ctx, cluster, func() {
		u.write(cluster, slots)
		if u == vipUse && len(slots) > 0 && trouble == nil {
			fillEndpoint(cluster, slots[0])
		}
	}); err != nil {
		return err
	}
	if err := r.deleteSurplus(ctx, cluster, u, names); err != nil || trouble == nil {
		return err
	}
	return trouble
}

// fillEndpoint leaves a Cluster with a topology to its ClusterClass, which reads the annotation.
func fillEndpoint(cluster *clusterv1.Cluster, vip slot) {
	if endpoint := &cluster.Spec.ControlPlaneEndpoint; endpoint.Host == "" && !cluster.Spec.Topology.IsDefined() {
		endpoint.Host = vip.address.String()
		endpoint.Port = cmp.Or(endpoint.Port, cluster.Spec.ClusterNetwork.APIServerPort, model.DefaultPort)
	}
}

func (r *clusterReconciler) setCondition(ctx context.Context, cluster *clusterv1.Cluster, trouble *explained) error {
	asks := slices.ContainsFunc(uses, func(u use) bool { return cluster.Annotations[u.poolKey] != "" })
	condition := conditionOf(v1alpha1.ClusterCondition, cluster, nil)
	if trouble != nil {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, trouble.reason, trouble.message
	}
	old := meta.FindStatusCondition(cluster.Status.Conditions, condition.Type)
	if !asks && trouble == nil && old == nil {
		return nil
	}
	isNews := differs(old, condition)
	err := r.patchStatus(ctx, cluster, func() { meta.SetStatusCondition(&cluster.Status.Conditions, condition) })
	if err == nil && isNews && trouble != nil && trouble.reason != waitingReason {
		r.warn(cluster, trouble.reason, trouble.message)
	}
	return err
}

func waitingFor(name string) error {
	return &explained{waitingReason, fmt.Sprintf("The IPAddressClaim %s has no address yet.", name)}
}
