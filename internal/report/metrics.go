package report

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"terraform-provider-ipam/internal/model"
)

// Metrics is a prometheus.Collector of the pools at one moment. Users' text is only ever a label's value.
type Metrics struct {
	Now        time.Time
	StoreAway  bool
	Pools      []model.Report
	Unreadable model.PartialError
	// ClaimsOf, if set, adds the metrics that need a pool's claims.
	ClaimsOf func(pool string, now time.Time) []model.Claim
}

// Registry returns a registry with nothing else in it.
func (m *Metrics) Registry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m)
	return registry
}

// Write writes Prometheus's text format.
func (m *Metrics) Write(w io.Writer) error {
	families, err := m.Registry().Gather()
	for i := 0; err == nil && i < len(families); i++ {
		_, err = expfmt.MetricFamilyToText(w, families[i])
	}
	return err
}

// Describe declares nothing, since which metrics there are depends on the pools.
func (m *Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect sends every gauge.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels ...string) func(float64, ...string) {
		desc := prometheus.NewDesc(name, help, labels, nil)
		return func(value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
	}
	var (
		addresses  = gauge("ipam_pool_addresses", "Addresses of a pool, by family and state.", "pool", "family", "state")
		timeToFull = gauge("ipam_pool_time_to_full_seconds", "When a pool will be full at its rate, if within two years.", "pool", "family")
		claims     = gauge("ipam_pool_claims", "Claims in a pool.", "pool")
		expired    = gauge("ipam_pool_expired_claims", "Claims past their lease.", "pool")
		retained   = gauge("ipam_pool_retained_claims", "Claims that wait for their name to come back.", "pool")
		frozen     = gauge("ipam_pool_frozen", "1 if a pool takes no new claims.", "pool")
		recovering = gauge("ipam_pool_recovering", "1 if a pool is recovering.", "pool")
		readable   = gauge("ipam_pool_readable", "0 if a pool is closed, damaged or from a newer release.", "pool")
		info       = gauge("ipam_pool_info", "What a pool serves; always 1.", "pool", "address_space", "pool_namespace", "roles")
		label      = gauge("ipam_pool_label", "A label of a pool; always 1.", "pool", "key", "value")
		quotaLimit = gauge("ipam_quota_limit_addresses", "A limit of a quota.", "pool", "owners", "limit")
		quotaUsed  = gauge("ipam_quota_used_addresses", "What counts towards a limit; for each, the largest owner's.", "pool", "owners", "limit")
		oneIf      = map[bool]float64{true: 1}
	)
	gauge("ipam_store_up", "0 while the store cannot be read, and the other metrics stand still.")(oneIf[!m.StoreAway])
	for pool := range m.Unreadable {
		readable(0, pool)
	}
	for i := range m.Pools {
		p := &m.Pools[i]
		for _, o := range Outlooks(p, m.Now) {
			addresses(o.Used.Float(), p.Name, string(o.Family), "used")
			addresses(o.Cooling.Float(), p.Name, string(o.Family), "cooling")
			addresses(o.Free.Float(), p.Name, string(o.Family), "free")
			if left, fills := o.TimeToFull(); fills {
				timeToFull(left.Round(time.Second).Seconds(), p.Name, string(o.Family))
			}
		}
		claims(float64(p.Claims), p.Name)
		frozen(oneIf[p.Frozen], p.Name)
		recovering(oneIf[p.Recovery != nil], p.Name)
		readable(1, p.Name)
		info(1, p.Name, p.AddressSpace, p.Namespace, JoinKinds(p.Roles))
		for key, value := range p.Labels {
			label(1, p.Name, key, value)
		}
		var shares []model.Share
		if m.ClaimsOf != nil {
			held, byStatus := m.ClaimsOf(p.Name, m.Now), map[model.Status]float64{}
			for i := range held {
				byStatus[held[i].Status(m.Now)]++
			}
			expired(byStatus[model.StatusExpired], p.Name)
			retained(byStatus[model.StatusRetained], p.Name)
			if len(p.QuotaUses) > 0 {
				shares = model.LargestOwners(held)
			}
		}
		for _, q := range QuotaLimits(p, shares) {
			quotaLimit(q.Limit.Float(), p.Name, string(q.Owners), q.Scope)
			quotaUsed(q.Used.Float(), p.Name, string(q.Owners), q.Scope)
		}
	}
}
