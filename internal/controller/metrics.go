package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Only the leader sets these.
var (
	storeUp         = newGauge("store_up", "Whether the last query of the store succeeded.")
	waitingClaims   = newGauge("waiting_claims", "IPAddressClaims that the store refused, and that wait for it to change.")
	orphanedClaims  = newGauge("orphaned_claims", "Claims of this management cluster in the store that have no IPAddressClaim.")
	contestedClaims = newGauge("contested_claims", "IPAddressClaims of which another copy was seen alive.")
)

func newGauge(name, help string) prometheus.Gauge {
	return promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{Namespace: "ipam_controller", Name: name, Help: help})
}
