package main

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"terraform-provider-ipam/internal/controller"
	"terraform-provider-ipam/internal/model"
)

// maxOwnerPrefix leaves an owner room for the longest namespace, a slash, and the longest name of a Cluster.
const maxOwnerPrefix = model.MaxTextBytes - 63 - 1 - 63

type flags struct {
	controller.Options
	kubeconfig                    string
	metricsAddress, healthAddress string
	leaderElect                   bool
	leaseDuration                 time.Duration
	verbosity                     int
	version                       bool
}

func parseFlags(args []string) (f flags, err error) {
	set := pflag.NewFlagSet(controller.Name, pflag.ContinueOnError)
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "the management cluster; by default KUBECONFIG, ~/.kube/config, or the pod's service account")
	set.StringVar(&f.Namespace, "namespace", "", "serve only this namespace")
	set.StringVar(&f.WatchFilter, "watch-filter", "", "serve only objects whose label cluster.x-k8s.io/watch-filter has this value")
	set.StringVar(&f.OwnerPrefix, "owner-prefix", "", "put before NAMESPACE/CLUSTER in owners; give each management cluster its own")
	set.BoolVar(&f.ServeInClusterPools, "serve-in-cluster-pools", false, "also answer claims on InClusterIPPools and GlobalInClusterIPPools")
	set.BoolVar(&f.leaderElect, "leader-elect", false, "work only while holding a Lease in the controller's own namespace")
	set.DurationVar(&f.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "how long a leader that has died holds the others up")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", "0", "where to serve /metrics, such as :8080; 0 is off")
	set.StringVar(&f.healthAddress, "health-probe-bind-address", "0", "where to serve /healthz and /readyz, such as :8081; 0 is off")
	set.IntVarP(&f.verbosity, "v", "v", 0, "verbosity of the log")
	set.BoolVar(&f.version, "version", false, "print the version")
	switch err := set.Parse(args); {
	case err != nil:
		return f, err
	case set.NArg() > 0:
		return f, fmt.Errorf("%q is not a flag: --help lists them", set.Arg(0))
	case len(f.OwnerPrefix) > maxOwnerPrefix:
		return f, fmt.Errorf("--owner-prefix has %d bytes, and the limit is %d", len(f.OwnerPrefix), maxOwnerPrefix)
	case f.leaseDuration < time.Second:
		return f, fmt.Errorf("--leader-elect-lease-duration is %s, and the least is 1s", f.leaseDuration)
	}
	return f, model.CheckText("--owner-prefix", f.OwnerPrefix)
}
