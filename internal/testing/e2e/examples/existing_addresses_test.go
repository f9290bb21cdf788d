package examples_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestExistingAddressesKeepTheirNumbers(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		type held struct {
			VIP   string
			Nodes map[string]string
		}
		platform := s.ApplyExample("existing-addresses/platform", nil)
		newcomer := s.OpenExample("control-plane/balancer", site.Vars{"cluster": "newcomer"})
		newcomer.Edit("main.tf", `pool  = "control-plane"`, "")
		require.Text(t, newcomer.ApplyError(), "lan: it has no roles")

		legacy := s.OpenExample("existing-addresses/cluster", nil)
		require.Equal(t, "the VIP at plan time", legacy.Plan().OutputChanges["vip"].After, any("10.70.0.4"))
		legacy.Apply(testenv.PlanFile)
		want := held{"10.70.0.4", map[string]string{"cp-1": "10.70.0.2", "cp-2": "10.70.0.3", "worker-1": "10.70.0.5"}}
		require.Equal(t, "addresses", site.Outputs[held](legacy), want)

		platform.SetVars(site.Vars{"open": true}).Apply()
		newcomer.Apply()
		require.Equal(t, "the first free address", site.Outputs[balancerOutputs](newcomer).Endpoint, "10.70.0.6:6443")
		legacy.SetVars(site.Vars{"new_nodes": []string{"worker-2"}}).Apply()
		want.Nodes["worker-2"] = "10.70.0.7"
		require.Equal(t, "addresses with a new node", site.Outputs[held](legacy), want)

		// The configuration can now forget every address.
		legacy.Edit("main.tf", `address = "10.70.0.4"`, "")
		legacy.Edit("main.tf", "address = lookup(module.in_use.addresses, each.key, null)", "")
		legacy.RequireEmptyPlan()
	})
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	clis := testenv.CLIs(t)
	want := map[string]string{"cp-1": "10.0.0.2", "db, old; spare": "fd00::a"}
	for i, test := range []struct{ name, csv, problem string }{
		{name: "spreadsheet", csv: "\ufeff\"Name\",\"Address\",,\r\ncp-1,10.0.0.2,,\r\n\"db, old; spare\",FD00::A,,\r\n,,,\r\n"},
		{name: "semicolons under a title", csv: "Hosts in 10.0.0.0/24\n\nRack;Address;Name\na,1;10.0.0.2;cp-1\nb;fd00::a;\"db, old; spare\""},
		{name: "typed with tabs", csv: " name \taddress\n cp-1\t 10.0.0.2/24 \n \ndb, old; spare\tfd00::a/64\ncp-1\t10.0.0.2\n"},
		{"no header", "cp-1,10.0.0.2\n", `no line has one column "name"`},
		{"no rows", "name,address\n", "there are no rows"},
		{"header sorted into the rows", "cp-1,10.0.0.2\nname,address\nweb,10.0.0.3\n", `"10.0.0.2" stands above the header`},
		{"short row", "name,address\ncp-1\n", "wrong number of fields"},
		{"blank address", "name,address\ncp-1,\n", `"cp-1" has "" in place of an IP address`},
		{"blank name", "name,address\n,10.0.0.2\n", `"10.0.0.2" has no name`},
		{"one name twice", "name,address\ncp-1,10.0.0.2\ncp-1,10.0.0.3\n", `"cp-1" has several addresses`},
		{"one address twice", "name,address\ncp-1,10.0.0.2\ncp-2,10.0.0.2\n", `"10.0.0.2" has several names`},
	} {
		t.Run(test.name, func(t *testing.T) {
			module := site.New(t).Using(clis[i%2]).CopyExample("modules/address-csv").SetVars(site.Vars{"path": "nodes.csv"})
			module.Write("nodes.csv", test.csv)
			if test.problem != "" {
				require.Text(t, module.ApplyError(), test.problem)
				return
			}
			module.Apply()
			require.Equal(t, "addresses", site.Outputs[struct{ Addresses map[string]string }](module).Addresses, want)
		})
	}
}
