package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// await takes conditions in turn, and returns when each came to hold for count claims. It can be called once.
type await func(count int, conditions ...func(*ipamv1.IPAddressClaim) bool) []time.Time

// watch begins to follow the claims of a Cluster.
func (c *contender) watch(cluster string) await {
	limited, cancel := context.WithTimeout(ctx, patience)
	// Version 0 lets the API server begin from its cache, without asking etcd how current that is.
	events := must(c.server.Client.Watch(limited, &ipamv1.IPAddressClaimList{}, client.InNamespace(c.namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: cluster}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
	var ended <-chan struct{}
	if c.process != nil {
		ended = c.process.Done()
	}
	return func(count int, conditions ...func(*ipamv1.IPAddressClaim) bool) []time.Time {
		defer cancel()
		defer events.Stop()
		times, met := make([]time.Time, len(conditions)), make([]map[string]bool, len(conditions))
		for i := range met {
			met[i] = map[string]bool{}
		}
		for times[len(times)-1].IsZero() {
			select {
			case <-ended:
				check(errors.Join(errors.New("the controller ended"), c.process.Wait()))
			case event := <-events.ResultChan():
				claim, ok := event.Object.(*ipamv1.IPAddressClaim)
				if !ok {
					check(fmt.Errorf("the watch ended with %d of %d claims answered: %v", len(met[0]), count, event.Object))
				}
				for i, holds := range conditions {
					if holds(claim) && !met[i][claim.Name] {
						if met[i][claim.Name] = true; len(met[i]) == count {
							times[i] = time.Now()
						}
					}
				}
			}
		}
		return times
	}
}
