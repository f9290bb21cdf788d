// Package controller answers Cluster API's IPAddressClaims from the store's pools. It
// translates between objects and the service, which holds every rule about addresses.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"terraform-provider-ipam/internal/controller/api/incluster"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/ipam"
)

// Name is the controller's name in events and leases.
const Name = "ipam-controller"

// Options are the flags that change what the controller does.
type Options struct {
	// Namespace, if set, is the only one that the manager's cache holds.
	Namespace string
	// WatchFilter, if set, is the value of Cluster API's watch-filter label on the objects to serve.
	WatchFilter         string
	OwnerPrefix         string
	ServeInClusterPools bool
}

// NewScheme returns the types that the controller reads and writes.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme, ipamv1.AddToScheme, v1alpha1.AddToScheme, incluster.AddToScheme)
	return scheme, types.AddToScheme(scheme)
}

// base is what the reconcilers share.
type base struct {
	Options
	// client reads from the cache, and live from the API server.
	client  client.Client
	live    client.Reader
	events  events.EventRecorder
	service *ipam.Service
	kinds   []poolKind
	// site tells this management cluster from others on the same store.
	site string
}

// Setup adds the reconcilers and the watch on the store to a manager.
func Setup(ctx context.Context, mgr manager.Manager, service *ipam.Service, options Options) error {
	b := &base{
		Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(),
		events: mgr.GetEventRecorder(Name), service: service, kinds: servedKinds(options),
	}
	if err := b.findSite(ctx); err != nil {
		return err
	}
	if err := b.addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("%w; install Cluster API, and the CRDs of the pool objects, first", err)
	}
	claims := newClaimReconciler(b)
	watch := &storeWatch{service: service, listeners: []func(){claims.waiting.retry, claims.audit.request}}
	errs := []error{claims.setup(mgr), (&clusterReconciler{b}).setup(mgr)}
	for _, kind := range b.kinds {
		pools := &poolReconciler{base: b, kind: kind, storeChanged: newSignal()}
		watch.listeners = append(watch.listeners, pools.storeChanged.raise)
		errs = append(errs, pools.setup(mgr))
	}
	return errors.Join(append(errs, mgr.Add(watch), mgr.Add(claims.audit), mgr.Add(claims.waiting))...)
}

// findSite prefers the owner prefix, which stays the same when a management cluster is rebuilt.
func (b *base) findSite(ctx context.Context) error {
	if b.site = b.OwnerPrefix; b.site != "" {
		return nil
	}
	var system corev1.Namespace
	if err := b.live.Get(ctx, client.ObjectKey{Name: "kube-system"}, &system); err != nil {
		return fmt.Errorf("identifying the management cluster: %w", err)
	}
	b.site = string(system.UID)
	return nil
}

// withWorkers caps the backoff, since the default one would sleep for minutes after an outage.
func withWorkers(count int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: count,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 5*time.Second),
	}
}
