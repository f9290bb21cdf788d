package controller

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
)

// claimWorkers is enough for their writes to the store to share transactions.
const claimWorkers = 16

// setup filters out the echoes of the reconciler's own writes, each of which would cost a read of the store.
func (r *claimReconciler) setup(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).
		For(&ipamv1.IPAddressClaim{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: r.claimChanged, DeleteFunc: r.auditOnDelete})).
		Watches(&ipamv1.IPAddress{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{CreateFunc: r.addressArrived, DeleteFunc: r.auditOnDelete})).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []reconcile.Request {
			return r.claimsIndexed(ctx, cluster.GetNamespace(), byCluster, cluster.GetName())
		}), builder.WithPredicates(predicate.Funcs{UpdateFunc: clusterChanged}))
	for _, kind := range r.kinds {
		b.Watches(kind.empty().object(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, pool client.Object) []reconcile.Request {
			return r.claimsIndexed(ctx, pool.GetNamespace(), byPool, poolIndexValue(kind.ref(pool.GetName())))
		}), builder.WithPredicates(exceptStatus))
	}
	return b.WatchesRawSource(r.wakeups).WithOptions(withWorkers(claimWorkers)).Complete(r)
}

func (r *claimReconciler) claimChanged(e event.UpdateEvent) bool {
	r.audit.orphans.observe(e.ObjectNew)
	old, claim := e.ObjectOld.(*ipamv1.IPAddressClaim), e.ObjectNew.(*ipamv1.IPAddressClaim)
	lostFinalizer := slices.Contains(old.Finalizers, v1alpha1.ClaimFinalizer) && !slices.Contains(claim.Finalizers, v1alpha1.ClaimFinalizer)
	lostStatus := len(claim.Status.Conditions) < len(old.Status.Conditions) || (claim.Status.AddressRef.Name == "" && old.Status.AddressRef.Name != "")
	if isDeleting(claim) || old.UID != claim.UID || lostFinalizer || lostStatus || !maps.Equal(old.Labels, claim.Labels) {
		return true
	}
	// The reconciler's own writes only add annotations.
	for key, value := range old.Annotations {
		if current, ok := claim.Annotations[key]; !ok || current != value {
			return true
		}
	}
	return false
}

func clusterChanged(e event.UpdateEvent) bool {
	old, cluster := e.ObjectOld.(*clusterv1.Cluster), e.ObjectNew.(*clusterv1.Cluster)
	tokensChanged := func(u use) bool { return old.Annotations[u.tokensKey] != cluster.Annotations[u.tokensKey] }
	return isPaused(old) != isPaused(cluster) || slices.ContainsFunc(uses, tokensChanged)
}

// addressArrived passes an IPAddress that the reconciler did not just make for its claim.
func (r *claimReconciler) addressArrived(e event.CreateEvent) bool {
	isOwn := e.Object.GetAnnotations()[v1alpha1.IDAnnotation] != "" && len(e.Object.GetOwnerReferences()) > 0
	if !isOwn {
		r.audit.request()
	}
	return !isOwn || isDeleting(e.Object)
}

func (r *claimReconciler) auditOnDelete(event.DeleteEvent) bool {
	r.audit.request()
	return true
}

// wakeups is a source of claims to reconcile. Until it is started it drops them, since every claim is reconciled then.
type wakeups struct{ queue atomic.Pointer[queue] }

func (w *wakeups) Start(_ context.Context, q queue) error {
	w.queue.Store(&q)
	return nil
}

func (w *wakeups) String() string { return "changes of the store" }

func (w *wakeups) add(key client.ObjectKey) {
	if q := w.queue.Load(); q != nil {
		(*q).Add(reconcile.Request{NamespacedName: key})
	}
}
