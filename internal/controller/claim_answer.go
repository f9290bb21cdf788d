package controller

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// afterOthers brings a claim back once those that still wait for an address have theirs.
var afterOthers = reconcile.Result{RequeueAfter: 50 * time.Millisecond, Priority: new(handler.LowPriority)}

// firstAnswer spares the pass that writes a claim's annotations a read of the store.
type firstAnswer struct {
	grant model.Grant
	// The versions are those that the answer left behind, and was made from.
	claimVersion   string
	poolGeneration int64
}

func (a *firstAnswer) standsFor(s *subject) bool {
	return a != nil && s.address != nil && s.pool != nil &&
		a.claimVersion == s.claim.ResourceVersion && a.poolGeneration == s.pool.object().GetGeneration()
}

// answer gives a claim its address, or makes sure that the store still has it.
//
// The finalizer and the token come before the store is asked, so that a claim in the store
// always has an object that will release it. The IPAddress and the status follow. Copying
// the id and the address onto the claim comes last, since no machine waits for that.
func (r *claimReconciler) answer(ctx context.Context, s *subject) (done reconcile.Result, err error) {
	bearer, err := r.bearerOf(s.claim, s.address)
	if err != nil {
		return done, r.refuse(ctx, s.claim, err)
	}
	if s.first.standsFor(s) {
		return done, r.patch(ctx, s.claim, func() { remember(s.claim, &bearer, &s.first.grant) })
	}
	hasAddress := bearer.Address.IsValid()
	if isDeleting(s.claim) && !hasAddress {
		return done, nil
	}
	request, poolErr := s.request()
	if poolErr != nil && (s.address == nil || bearer.Token == "") {
		return done, r.refuse(ctx, s.claim, poolErr)
	}
	bind := ipam.BindRequest{
		Request: request, HasNoPoolObject: poolErr != nil, IsNew: bearer.Token == "",
		Confirm: func(ctx context.Context) error { return r.confirm(ctx, s) },
	}
	bind.Request.Owner, bind.Request.Name, bind.Request.Namespace = r.ownerOf(s.claim), s.claim.Name, s.claim.Namespace
	if bind.IsNew {
		bearer.Token = model.NewToken(bearer.Namespace, bearer.Name)
	}
	if err := r.protect(ctx, s.claim, bearer.Token); err != nil {
		return done, err
	}
	bind.Bearer = bearer
	bound, err := r.bind(ctx, bind)
	if err != nil {
		return r.fail(ctx, s, &bearer, err)
	}
	isFirstAnswer := s.address == nil
	if err := r.ensureAddress(ctx, s, &bearer, &bound); err != nil {
		return r.fail(ctx, s, &bearer, err)
	}
	if err := r.setReady(ctx, s.claim, readyCondition(s.claim, &bound)); err != nil {
		return done, err
	}
	if isFirstAnswer {
		r.answered.Store(client.ObjectKeyFromObject(s.claim), &firstAnswer{bound, s.claim.ResourceVersion, s.pool.object().GetGeneration()})
		return afterOthers, nil
	}
	return done, r.patch(ctx, s.claim, func() { remember(s.claim, &bearer, &bound) })
}

// request returns what the claim's pool object asks the store for.
func (s *subject) request() (none model.Request, err error) {
	ref := s.claim.Spec.PoolRef
	notReady := func(format string, args ...any) error {
		return &explained{ipamv1.IPAddressClaimReadyPoolNotReadyReason, fmt.Sprintf("The %s %q ", ref.Kind, ref.Name) + fmt.Sprintf(format, args...)}
	}
	if s.pool == nil {
		return none, notReady("does not exist.")
	}
	if isDeleting(s.pool.object()) && s.address == nil {
		return none, notReady("is being deleted.")
	}
	request, err := s.pool.request()
	if err != nil {
		return none, notReady("is not valid: %s", model.DetailOf(err))
	}
	return request, nil
}

func (b *base) ownerOf(claim *ipamv1.IPAddressClaim) string {
	if cluster := clusterNameOf(claim); cluster != "" {
		return b.OwnerPrefix + claim.Namespace + "/" + cluster
	}
	return b.OwnerPrefix + claim.Namespace
}

func (r *claimReconciler) protect(ctx context.Context, claim *ipamv1.IPAddressClaim, token model.Token) error {
	return r.patch(ctx, claim, func() {
		annotate(&claim.ObjectMeta, v1alpha1.TokenAnnotation, string(token))
		if !isDeleting(claim) {
			controllerutil.AddFinalizer(claim, v1alpha1.ClaimFinalizer)
		}
	})
}

func (r *claimReconciler) bind(ctx context.Context, request ipam.BindRequest) (bound model.Grant, err error) {
	if !request.Bearer.Address.IsValid() {
		if request.Avoid, err = r.audit.inUse(ctx); err != nil {
			return bound, err
		}
	}
	return r.service.Bind(ctx, request)
}

// fail shows the store's refusal on the claim, and arranges the next attempt.
func (r *claimReconciler) fail(ctx context.Context, s *subject, bearer *model.Bearer, cause error) (done reconcile.Result, err error) {
	_, isRefusal := errors.AsType[*model.Error](cause)
	switch {
	case errors.Is(cause, errStale):
		return afterOthers, nil
	case !isRefusal || ctx.Err() != nil:
		return done, cause
	case s.claim.Status.AddressRef.Name != "" && (isTransient(cause) || isAny(cause, model.ErrBusy, model.ErrDamaged, model.ErrNewerFormat)):
		// A store that cannot be read says nothing against an address that a machine has.
		return done, cause
	case isTransient(cause):
		return done, errors.Join(cause, r.refuse(ctx, s.claim, cause))
	}
	s.line = path.Join("claim", s.claim.Namespace, s.claim.Name)
	if !bearer.Address.IsValid() && reasonOf(cause) != ipamv1.IPAddressClaimReadyAllocationFailedReason {
		s.line = path.Join(poolIndexValue(s.claim.Spec.PoolRef), r.ownerOf(s.claim))
	}
	return done, r.refuse(ctx, s.claim, cause)
}
