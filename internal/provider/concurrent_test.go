package provider_test

import (
	"strconv"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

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
	for store, open := range map[string]func(*testing.T) *site.Site{"consul": site.New, "file": site.OnFile} {
		t.Run(store, func(t *testing.T) {
			clis := testenv.CLIs(t)
			s := open(t)
			s.Pool("lan", "10.0.0.0/24")
			states := make([]*site.State, 8)
			for i := range states {
				s.CLI = clis[i%2]
				states[i] = s.State("cluster-"+strconv.Itoa(i), cluster)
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
			require.Equal(t, "distinct addresses", len(distinct), 200)
			require.Equal(t, "claims", len(s.Claims(model.Filter{})), 200)
			together("plan", "-detailed-exitcode")
			together("destroy", "-auto-approve")
			require.Equal(t, "used after destroy", require.Must(s.Core.Report(t.Context(), "lan")).Used.String(), "0")
			require.Equal(t, "check", require.Must(s.Core.Check(t.Context(), nil)), model.Checkup{Pools: 1})
		})
	}
}
