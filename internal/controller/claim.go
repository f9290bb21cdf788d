package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"terraform-provider-ipam/internal/model"
)

// claimReconciler carries out Cluster API's IPAM contract for every kind of pool object.
type claimReconciler struct {
	*base
	waiting *waitlist
	audit   *auditor
	wakeups *wakeups
	// answered holds a *firstAnswer for each claim whose annotations are still to be written.
	answered sync.Map
}

func newClaimReconciler(b *base) *claimReconciler {
	r := &claimReconciler{base: b, wakeups: &wakeups{}}
	r.waiting = newWaitlist(r.wakeups.add)
	r.audit = &auditor{base: b, wake: r.recheck, waiting: r.waiting, wanted: newSignal(), tried: make(chan struct{})}
	return r
}

// recheck reconciles a claim against the store.
func (r *claimReconciler) recheck(key client.ObjectKey) {
	r.answered.Delete(key)
	r.wakeups.add(key)
}

// subject is a claim with the objects around it. All but the claim may be nil.
type subject struct {
	claim   *ipamv1.IPAddressClaim
	address *ipamv1.IPAddress
	cluster *clusterv1.Cluster
	pool    pool
	// first is set in the pass that follows the claim's first answer.
	first *firstAnswer
	// line is set if the claim is to wait for the store to change.
	line string
}

func (r *claimReconciler) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	ticket := r.waiting.ticket()
	var s subject
	if first, ok := r.answered.LoadAndDelete(key.NamespacedName); ok {
		s.first = first.(*firstAnswer)
	}
	result, err := r.reconcile(ctx, key.NamespacedName, &s)
	if s.line != "" && err == nil {
		r.waiting.join(key.NamespacedName, s.line, ticket)
	} else {
		r.waiting.leave(key.NamespacedName)
	}
	return retryIfStale(result, err)
}

func (r *claimReconciler) reconcile(ctx context.Context, key client.ObjectKey, s *subject) (done reconcile.Result, err error) {
	if s.claim, err = find[ipamv1.IPAddressClaim](ctx, r.client, key.Namespace, key.Name); err != nil {
		return done, err
	}
	if s.address, err = find[ipamv1.IPAddress](ctx, r.client, key.Namespace, key.Name); err != nil {
		return done, err
	}
	if s.claim == nil {
		return done, r.dropLeftover(ctx, key, s.address)
	}
	kind := r.kindOf(s.claim.Spec.PoolRef)
	if kind == nil || !r.passesFilter(s.claim) {
		return done, nil
	}
	if s.pool, err = kind.find(ctx, r.client, key.Namespace, s.claim.Spec.PoolRef.Name); err != nil {
		return done, err
	}
	if s.cluster, err = clusterOf(ctx, r.client, s.claim); err != nil || s.isPaused() {
		return done, err
	}
	if s.address != nil && !belongsTo(s.address, s.claim) {
		if !isDeleting(s.claim) {
			return done, r.makeWay(ctx, s)
		}
		s.address = nil
	}
	switch {
	case isDeleting(s.claim) && !s.isInUse():
		return done, r.release(ctx, s)
	case s.cluster == nil && clusterNameOf(s.claim) != "":
		return done, nil
	}
	return r.answer(ctx, s)
}

func clusterOf(ctx context.Context, reader client.Reader, claim *ipamv1.IPAddressClaim) (*clusterv1.Cluster, error) {
	if clusterNameOf(claim) == "" {
		return nil, nil
	}
	return find[clusterv1.Cluster](ctx, reader, claim.Namespace, clusterNameOf(claim))
}

func (s *subject) isPaused() bool {
	return isPaused(s.claim) || (s.cluster != nil && isPaused(s.cluster)) || (s.pool != nil && isPaused(s.pool.object()))
}

// errStale ends an attempt that began from an outdated cache. The update on its way starts the next.
var errStale = errors.New("the claim has changed")

// confirm asks the API server whether the claim is still as the cache has it, and not paused.
func (r *claimReconciler) confirm(ctx context.Context, s *subject) error {
	claim, err := find[ipamv1.IPAddressClaim](ctx, r.live, s.claim.Namespace, s.claim.Name)
	if err != nil {
		return err
	}
	if claim == nil || claim.ResourceVersion != s.claim.ResourceVersion {
		return errStale
	}
	cluster, err := clusterOf(ctx, r.live, claim)
	if cluster != nil && isPaused(cluster) {
		return errStale
	}
	return err
}

// setReady writes the Ready condition, and the reference to the IPAddress if it is true.
func (r *claimReconciler) setReady(ctx context.Context, claim *ipamv1.IPAddressClaim, ready metav1.Condition) error {
	isNews := differs(meta.FindStatusCondition(claim.Status.Conditions, ready.Type), ready)
	err := r.patchStatus(ctx, claim, func() {
		meta.SetStatusCondition(&claim.Status.Conditions, ready)
		if ready.Status == metav1.ConditionTrue {
			claim.Status.AddressRef.Name = claim.Name
		}
	})
	if err == nil && isNews && ready.Message != "" {
		r.warn(claim, ready.Reason, ready.Message)
	}
	return err
}

func (r *claimReconciler) refuse(ctx context.Context, claim *ipamv1.IPAddressClaim, refusal error) error {
	return r.setReady(ctx, claim, conditionOf(ipamv1.IPAddressClaimReadyCondition, claim, refusal))
}

func readyCondition(claim *ipamv1.IPAddressClaim, bound *model.Grant) metav1.Condition {
	ready := conditionOf(ipamv1.IPAddressClaimReadyCondition, claim, nil)
	if bound.Binding.Contested {
		ready.Reason = contestedReason
		ready.Message = fmt.Sprintf("Two copies of this claim were alive at once, so deleting them does not free %s. "+
			"When no machine has that address, run `ipam release %s`.", bound.Blocks[0].Addr(), bound.ID)
	}
	return ready
}
