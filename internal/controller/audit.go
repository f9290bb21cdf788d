package controller

import (
	"context"
	"net/netip"
	"sync"
	"time"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

const (
	// An audit reads every claim, so the pause after one is many times what it took.
	auditPauseFactor = 20
	minAuditPause    = time.Second
)

// auditor compares all objects with the store, at the start and after changes. It finds what
// no event announces: claims that the store lost or that another copy took over, and orphans.
type auditor struct {
	*base
	wake    func(client.ObjectKey)
	waiting *waitlist
	wanted  signal
	// tried is closed when the first audit has ended, well or not.
	tried   chan struct{}
	orphans orphanLog

	mu sync.Mutex
	// unrecorded holds the addresses that objects have and the store does not. It is nil,
	// and failure says why, until an audit has succeeded.
	unrecorded map[client.ObjectKey]netip.Addr
	failure    error
}

func (a *auditor) request() { a.wanted.raise() }

func (a *auditor) Start(ctx context.Context) error {
	markTried := sync.OnceFunc(func() { close(a.tried) })
	failures := 0
	for a.request(); a.wanted.await(ctx); {
		began := time.Now()
		err := a.run(ctx)
		pause := max(minAuditPause, auditPauseFactor*time.Since(began))
		if err != nil && ctx.Err() == nil {
			if failures == 0 {
				log.FromContext(ctx).Error(err, "Cannot compare the objects with the store")
			}
			a.mu.Lock()
			a.failure, pause = err, outagePause
			a.mu.Unlock()
			a.request()
			failures++
		} else {
			failures = 0
		}
		markTried()
		sleep(ctx, pause)
	}
	return nil
}

func (a *auditor) run(ctx context.Context) error {
	bearers, err := a.bearers(ctx)
	if err != nil {
		return err
	}
	found, err := a.service.AuditBindings(ctx, a.site, a.Namespace, bearers)
	if err != nil {
		return err
	}
	unrecorded := map[client.ObjectKey]netip.Addr{}
	for _, bearer := range found.Unrecorded {
		unrecorded[keyOf(bearer)] = bearer.Address
	}
	a.mu.Lock()
	mayUnblock := a.unrecorded == nil || len(a.unrecorded) > len(unrecorded)
	a.unrecorded = unrecorded
	a.mu.Unlock()
	if mayUnblock {
		a.waiting.retry()
	}
	for _, bearer := range found.Stale {
		a.wake(keyOf(bearer))
	}
	contestedClaims.Set(float64(found.Contested))
	if a.orphans.report(ctx, found.Orphans) {
		a.request()
	}
	return nil
}

func keyOf(bearer *model.Bearer) client.ObjectKey {
	return client.ObjectKey{Namespace: bearer.Namespace, Name: bearer.Name}
}

// bearers includes paused objects and those that the watch filter leaves to another controller.
func (a *auditor) bearers(ctx context.Context) ([]model.Bearer, error) {
	var (
		claims    ipamv1.IPAddressClaimList
		addresses ipamv1.IPAddressList
	)
	if err := a.client.List(ctx, &claims, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	if err := a.client.List(ctx, &addresses, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	unclaimed := make(map[client.ObjectKey]*ipamv1.IPAddress, len(addresses.Items))
	for i := range addresses.Items {
		if address := &addresses.Items[i]; a.kindOf(address.Spec.PoolRef) != nil {
			unclaimed[client.ObjectKeyFromObject(address)] = address
		}
	}
	bearers := make([]model.Bearer, 0, len(claims.Items))
	for i := range claims.Items {
		claim := &claims.Items[i]
		key := client.ObjectKeyFromObject(claim)
		address := unclaimed[key]
		if address != nil && belongsTo(address, claim) {
			delete(unclaimed, key)
		} else {
			address = nil
		}
		bearer, _ := a.bearerOf(claim, address) // the claim's reconciler reports what cannot be read
		bearers = append(bearers, bearer)
	}
	for key, address := range unclaimed {
		if host, err := addrs.ParseAddr(address.Spec.Address); err == nil {
			bearers = append(bearers, model.Bearer{Namespace: key.Namespace, Name: key.Name, Address: host})
		}
	}
	return bearers, nil
}

// inUse returns the addresses that a new claim must not get, although the store may call them free.
func (a *auditor) inUse(ctx context.Context) (addrs.Set, error) {
	select {
	case <-a.tried:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.unrecorded == nil {
		return nil, a.failure
	}
	var hosts []netip.Prefix
	for _, address := range a.unrecorded {
		hosts = append(hosts, addrs.Host(address))
	}
	return addrs.SetOfPrefixes(hosts...), nil
}

// forget is for an object that no longer has an address.
func (a *auditor) forget(key client.ObjectKey) {
	a.mu.Lock()
	_, wasInUse := a.unrecorded[key]
	delete(a.unrecorded, key)
	a.mu.Unlock()
	if wasInUse {
		a.waiting.retry()
	}
}
