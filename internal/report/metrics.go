package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// WriteMetrics writes the Prometheus text format. Users' text is only ever a label's value.
func WriteMetrics(w io.Writer, reports []model.Report) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	type sampler func(value any, labelPairs ...string)
	gauge := func(name, help string, samples func(*model.Report, sampler)) {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
		for i := range reports {
			samples(&reports[i], func(value any, pairs ...string) {
				fmt.Fprintf(w, `%s{pool="%s"`, name, reports[i].Name)
				for pair := range slices.Chunk(pairs, 2) {
					fmt.Fprintf(w, `,%s="%s"`, pair[0], escape.Replace(pair[1]))
				}
				fmt.Fprintf(w, "} %v\n", value)
			})
		}
	}
	gauge("ipam_pool_addresses", "Addresses of a pool, by family and state.", func(r *model.Report, sample sampler) {
		for i, family := range addrs.Families {
			if usage := r.ByFamily[i]; !usage.Total.IsZero() {
				sample(usage.Used, "family", string(family), "state", "used")
				sample(usage.Cooling, "family", string(family), "state", "cooling")
				sample(usage.Free, "family", string(family), "state", "free")
			}
		}
	})
	gauge("ipam_pool_claims", "Claims in a pool.", func(r *model.Report, sample sampler) { sample(r.Claims) })
	gauge("ipam_pool_frozen", "1 if a pool takes no new claims.", func(r *model.Report, sample sampler) {
		if r.Frozen {
			sample(1)
		} else {
			sample(0)
		}
	})
	gauge("ipam_pool_info", "What a pool serves; always 1.", func(r *model.Report, sample sampler) {
		sample(1, "address_space", r.AddressSpace, "pool_namespace", r.Namespace, "roles", JoinKinds(r.Roles))
	})
	gauge("ipam_pool_label", "A label of a pool; always 1.", func(r *model.Report, sample sampler) {
		for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
			sample(1, "key", key, "value", r.Labels[key])
		}
	})
}
