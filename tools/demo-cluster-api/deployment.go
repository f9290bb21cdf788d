package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/testing/kube"
)

const (
	namespace = "default"
	// cluster is the one of examples/cluster-api/cluster.yaml.
	cluster = "elastic"
)

// deployment stands in for a MachineDeployment and its infrastructure provider, which makes a claim for each machine.
type deployment struct {
	client client.Client
	claims []*ipamv1.IPAddressClaim
}

// scale returns once each machine has its address, and those that went have given theirs back.
func (d *deployment) scale(ctx context.Context, replicas int) error {
	for len(d.claims) < replicas {
		claim := kube.Claim(namespace, fmt.Sprintf("%s-worker-%d", cluster, len(d.claims)+1), cluster, kube.PoolRef("GlobalConsulIPPool", "machines"))
		if err := d.client.Create(ctx, claim); err != nil {
			return err
		}
		if err := d.await(ctx, claim, func(exists bool) bool { return exists && claim.Status.AddressRef.Name != "" }); err != nil {
			return err
		}
		d.claims = append(d.claims, claim)
	}
	for _, claim := range slices.Backward(d.claims[replicas:]) {
		if err := d.client.Delete(ctx, claim); err != nil {
			return err
		}
		if err := d.await(ctx, claim, func(exists bool) bool { return !exists }); err != nil {
			return err
		}
	}
	d.claims = d.claims[:replicas]
	return nil
}

func (d *deployment) await(ctx context.Context, claim *ipamv1.IPAddressClaim, done func(exists bool) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := d.client.Get(ctx, client.ObjectKeyFromObject(claim), claim)
		return done(err == nil), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for the claim %s: %w", claim.Name, err)
	}
	return nil
}
