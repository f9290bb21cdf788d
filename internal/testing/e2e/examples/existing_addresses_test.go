package examples_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestExistingAddressesKeepTheirNumbers(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		type held struct {
			VIP   string
			Nodes map[string]string
		}
		platform := site.apply("existing-addresses/platform", nil)
		newcomer := site.open("control-plane/balancer", vars{"cluster": "newcomer"})
		requireText(t, newcomer.ApplyError(), "lan: it has no roles")

		legacy := site.open("existing-addresses/cluster", nil)
		requireEqual(t, "the VIP at plan time", legacy.Plan().OutputChanges["vip"].After, any("10.70.0.4"))
		legacy.Apply(testenv.PlanFile)
		want := held{"10.70.0.4", map[string]string{"cp-1": "10.70.0.2", "cp-2": "10.70.0.3", "worker-1": "10.70.0.5"}}
		requireEqual(t, "addresses", outputs[held](legacy), want)

		platform.set(vars{"open": true}).Apply()
		newcomer.Apply()
		requireEqual(t, "the first free address", outputs[balancerOutputs](newcomer).Endpoint, "10.70.0.6:6443")
		legacy.set(vars{"new_nodes": []string{"worker-2"}}).Apply()
		want.Nodes["worker-2"] = "10.70.0.7"
		requireEqual(t, "addresses with a new node", outputs[held](legacy), want)

		// The configuration can now forget every address.
		legacy.edit("main.tf", `address = "10.70.0.4"`, "")
		legacy.edit("main.tf", "address = lookup(module.in_use.addresses, each.key, null)", "")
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
			module := site{t: t, cli: clis[i%2]}.copyOf("modules/address-csv").set(vars{"path": "nodes.csv"})
			module.Write("nodes.csv", test.csv)
			if test.problem != "" {
				requireText(t, module.ApplyError(), test.problem)
				return
			}
			module.Apply()
			requireEqual(t, "addresses", outputs[struct{ Addresses map[string]string }](module).Addresses, want)
		})
	}
}
