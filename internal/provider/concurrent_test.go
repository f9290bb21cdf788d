package provider_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestEightStatesApplyAtOnce(t *testing.T) {
	t.Parallel()
	const cluster = `
resource "ipam_node_ip" "n" {
  count = 25
  pool  = "lan"
}
output "addresses" { value = ipam_node_ip.n[*].address }
`
	for _, store := range []string{"consul", "file"} {
		t.Run(store, func(t *testing.T) {
			clis := testenv.CLIs(t)
			s := newSite(t, clis[0])
			if store == "file" {
				s.use(connect.Settings{File: filepath.Join(t.TempDir(), "ipam.db"), KeyPrefix: "ipam"})
			}
			s.pool("lan", "10.0.0.0/24")
			states := make([]*state, 8)
			for i := range states {
				s.cli = clis[i%2]
				states[i] = s.state("cluster-"+strconv.Itoa(i), cluster)
			}
			together := func(args ...string) {
				var running []*testenv.Process
				for _, st := range states {
					running = append(running, st.Start(args...))
				}
				for _, process := range running {
					if err := process.Wait(); err != nil {
						t.Fatal(err)
					}
				}
			}

			together("apply", "-auto-approve")
			distinct := map[string]bool{}
			for _, st := range states {
				var outputs struct{ Addresses []string }
				st.Outputs(&outputs)
				for _, address := range outputs.Addresses {
					distinct[address] = true
				}
			}
			requireSame(t, "distinct addresses", len(distinct), 200)
			requireSame(t, "claims", len(s.claims(model.Filter{})), 200)
			together("plan", "-detailed-exitcode")
			together("destroy", "-auto-approve")
			requireSame(t, "used after destroy", must(s.core.Report(t.Context(), "lan")).Used.String(), "0")
			requireSame(t, "check", must(s.core.Check(t.Context(), nil)), model.Checkup{Pools: 1})
		})
	}
}
