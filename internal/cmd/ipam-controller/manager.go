package main

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"terraform-provider-ipam/internal/controller"
)

func newManager(f flags) (manager.Manager, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the management cluster: %w", err)
	}
	// The API server's own priority and fairness does the limiting.
	config.QPS = -1
	ownNamespace, _, namespaceErr := kubeconfig.Namespace()
	scheme, schemeErr := controller.NewScheme()
	if err := errors.Join(namespaceErr, schemeErr); err != nil {
		return nil, err
	}
	options := manager.Options{
		Scheme:                 scheme,
		Cache:                  cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Metrics:                metrics.Options{BindAddress: f.metricsAddress},
		HealthProbeBindAddress: f.healthAddress,

		LeaderElection:                f.leaderElect,
		LeaderElectionID:              leaseName(f.Options),
		LeaderElectionNamespace:       ownNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &f.leaseDuration,
		RenewDeadline:                 new(f.leaseDuration * 2 / 3),
		RetryPeriod:                   new(f.leaseDuration * 2 / 15),
	}
	if f.Namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{f.Namespace: {}}
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, err
	}
	// Neither probe asks the store: a restart does not mend an outage.
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

// leaseName lets controllers that serve different objects lead at the same time.
func leaseName(o controller.Options) string {
	if o.Namespace == "" && o.WatchFilter == "" {
		return controller.Name
	}
	return fmt.Sprintf("%s-%.5x", controller.Name, sha256.Sum256([]byte(o.Namespace+"/"+o.WatchFilter)))
}
