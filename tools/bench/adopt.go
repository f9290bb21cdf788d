package main

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/model"
)

const adoptedRows, adoptedPools = 50_000, 100

// benchAdopt compares adopting a sheet with importing an export of the same claims.
func benchAdopt(r *rig) {
	sheet, backup := filepath.Join(r.dir, "sheet.csv"), filepath.Join(r.dir, "adopted.jsonl")
	check(os.WriteFile(sheet, []byte(netBoxExport()), 0o600))
	for _, rt := range []route{r.near, r.file} {
		var adopting, importing, megabytes []float64
		for range r.repeats {
			p, exported := r.placeForSheet(rt), must(os.Create(backup))
			first, again := p.measure(nil, "adopt", sheet, "--yes"), p.measure(nil, "adopt", sheet, "--yes")
			p.measure(exported, "export")
			check(exported.Close())
			adopting, megabytes = append(adopting, adoptedRows/first.Seconds), append(megabytes, first.Megabytes, again.Megabytes)
			importing = append(importing, adoptedRows/r.emptyPlace(rt).measure(nil, "import", backup).Seconds)
		}
		r.report(row{
			work: fmt.Sprintf("`ipam adopt` of %d rows over %d pools, %s", adoptedRows, adoptedPools, rt.name), unit: "rows/s",
			measured: median(adopting), baseline: median(importing), against: "`ipam import`", atLeast: 0.5,
		})
		r.report(row{work: "The same, and repeated: peak memory", unit: "MB", measured: slices.Max(megabytes), atMost: 256})
	}
}

// netBoxExport goes round the pools, so that its rows are not in address order.
func netBoxExport() string {
	var text strings.Builder
	text.WriteString("IP Address,VRF,Status,Role,Tenant,Assigned,DNS name,Description\n")
	for i := range adoptedRows {
		pool, host := i%adoptedPools, 1+i/adoptedPools
		fmt.Fprintf(&text, "10.%d.%d.%d/16,Global,Active,,team-%d,True,host-%d.example.com,\"rack 7, top\"\n", pool, host/256, host%256, pool, i)
	}
	return text.String()
}

func (r *rig) placeForSheet(rt route) place {
	p := r.emptyPlace(rt)
	service := p.open()
	defer service.Close()
	for i := range adoptedPools {
		subnet := model.Subnet{CIDR: netip.MustParsePrefix(fmt.Sprintf("10.%d.0.0/16", i))}
		must(service.CreatePool(ctx, model.Definition{Name: fmt.Sprint("site-", i), Subnets: []model.Subnet{subnet}}))
	}
	return p
}
