package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"terraform-provider-ipam/internal/model"
)

// countsDelay lets one status write stand for a burst of claims.
const countsDelay = time.Second

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// exceptStatus passes every change of a pool object that the controller did not make.
var exceptStatus = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{})

// poolReconciler keeps the status of one kind of pool object. It never writes to the store.
type poolReconciler struct {
	*base
	kind         poolKind
	storeChanged signal
}

func (r *poolReconciler) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(r.kind.empty().object(), builder.WithPredicates(exceptStatus)).
		Watches(&ipamv1.IPAddress{}, handler.Funcs{
			DeleteFunc: func(context.Context, event.DeleteEvent, queue) { r.storeChanged.raise() },
		}).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			go r.recountOnChange(ctx, q)
			return nil
		})).
		WithOptions(withWorkers(2)).
		Complete(r)
}

func (r *poolReconciler) recountOnChange(ctx context.Context, q queue) {
	for r.storeChanged.await(ctx) && sleep(ctx, countsDelay) {
		pools := r.kind.list.DeepCopyObject().(client.ObjectList)
		if err := r.client.List(ctx, pools, client.UnsafeDisableDeepCopy); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list pool objects")
		}
		_ = meta.EachListItem(pools, func(pool runtime.Object) error { // never fails
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pool.(client.Object))})
			return nil
		})
	}
}

func (r *poolReconciler) Reconcile(ctx context.Context, key reconcile.Request) (result reconcile.Result, err error) {
	p, err := r.kind.find(ctx, r.client, key.Namespace, key.Name)
	if p == nil || isPaused(p.object()) || !r.passesFilter(p.object()) {
		return result, err
	}
	var capacity model.Capacity
	request, refusal := p.request()
	if refusal != nil {
		refusal = &explained{ipamv1.IPAddressClaimReadyPoolNotReadyReason, model.DetailOf(refusal)}
	} else {
		request.Namespace = key.Namespace
		capacity, refusal = r.service.Capacity(ctx, request)
	}
	// Neither the end of a reuse delay nor that of an outage changes the store.
	if isTransient(refusal) || !capacity.Cooling.IsZero() {
		result.RequeueAfter = clockInterval
	}
	return retryIfStale(result, p.report(ctx, r.base, capacity, refusal))
}
