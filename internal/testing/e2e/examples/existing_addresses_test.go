package examples_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

type legacyOutputs struct {
	VIP   string
	Nodes map[string]string
}

func adoptedOutputs() legacyOutputs {
	return legacyOutputs{"10.70.0.4", map[string]string{"cp-1": "10.70.0.2", "cp-2": "10.70.0.3", "worker-1": "10.70.0.5"}}
}

// adoptExample follows the guide's first three steps.
func adoptExample(t *testing.T, s *site.Site) {
	platform := s.ApplyExample("existing-addresses/platform", nil)
	s.Exits(1, "frozen", "claim", "node", "--owner", "new", "--name", "early", "--pool", "lan")
	sheet := filepath.Join(platform.Dir, "..", "hosts.csv")
	guide := require.Must(os.ReadFile(filepath.Join(testenv.Root(t), "templates", "guides", "existing-addresses.md.tmpl")))
	require.Text(t, string(guide), "--owner office\n"+s.OK("adopt", sheet, "--owner", "office")+"```")
	s.OK("adopt", sheet, "--owner", "office", "--yes")
	platform.SetVars(site.Vars{"open": true}).Apply()
}

func TestExistingAddressesKeepTheirNumbers(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		adoptExample(t, s)
		require.Equal(t, "the first free address", s.ClaimNode("new", "first", "--pool", "lan"), "10.70.0.7")

		legacy, want := s.ApplyExample("existing-addresses/cluster", site.Vars{"nodes": []string{"cp-1", "cp-2"}}), adoptedOutputs()
		legacy.SetVars(site.Vars{"nodes": []string{"a-new-one", "cp-1", "cp-2", "worker-1"}}).Apply()
		want.Nodes["a-new-one"] = "10.70.0.8"
		require.Equal(t, "addresses", site.Outputs[legacyOutputs](legacy), want)
		legacy.RequireEmptyPlan()
		s.Exits(0, "Adopted 0 claims; 5 already recorded", "adopt", filepath.Join(legacy.Dir, "..", "hosts.csv"), "--owner", "office", "--yes")
		require.Equal(t, "claims that are still adopted", len(s.Claims(model.Filter{MadeBy: model.MadeByAdoption})), 1)
		s.OK("check")
	})
}

func TestImportingAdoptedClaimsKeepsEveryValueKnown(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		adoptExample(t, s)
		var ids []string
		for _, node := range s.List("--owner", "legacy", "--kind", "node") {
			ids = append(ids, node.ID)
		}
		legacy := s.OpenExample("existing-addresses/cluster", nil)
		legacy.Write("import.tf", fmt.Sprintf(`
import {
  to = ipam_vip.api
  id = "lan/10.70.0.4"
}
import {
  to = ipam_node_group.nodes
  id = %q
}
output "facts" {
  value = "${ipam_vip.api.url} ${ipam_node_group.nodes.address_cidrs["cp-2"]} ${ipam_node_group.nodes.gateways["cp-2"]}"
}`, strings.Join(ids, ",")))
		require.Equal(t, "facts at plan time", legacy.Plan().OutputChanges["facts"].After, any("https://10.70.0.4:6443 10.70.0.3/24 10.70.0.1"))
		legacy.Apply(testenv.PlanFile)
		require.Equal(t, "addresses", site.Outputs[legacyOutputs](legacy), adoptedOutputs())
		require.Equal(t, "claims that are still adopted", len(s.Claims(model.Filter{Owner: "legacy", MadeBy: model.MadeByAdoption})), 0)
		s.OK("check")
	})
}

func TestEachResourceTakesItsAdoptedClaimOver(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.Pool("first", "10.9.0.0/24").Pool("lan", "10.0.0.0/24,fd00::/64")
		s.OK("adopt", "--owner", "a", "--yes", site.Saved(t, "hosts.csv",
			"ip,name,kind\n10.0.0.7,db,\nfd00::7,db,\n10.0.0.8,web,\nfd00::8,web,\n10.0.0.20,lb,vip_set\n10.0.0.22,lb,vip_set\n10.0.0.64/28,pods,\n"))
		before := s.Holdings()
		state := s.State("a", `
resource "ipam_vip" "other_kind" { name = "db" }
resource "ipam_node_ip" "other_address" {
  name    = "web"
  address = "10.0.0.99"
}`)
		require.Text(t, state.ApplyError(), "the request is for a vip", "the request asks for 10.0.0.99")
		state.Set(`
resource "ipam_node_ip" "db" { name = "db" }
resource "ipam_node_ip" "web" {
  name     = "web"
  address  = "10.0.0.8"
  families = ["ipv4", "ipv6"]
}
resource "ipam_vip_set" "lb" {
  name = "lb"
  size = 2
}
resource "ipam_prefix" "pods" {
  name          = "pods"
  prefix_length = 28
}`)
		state.Apply()
		state.RequireEmptyPlan()
		require.Equal(t, "holdings", s.Holdings(), before)
		state.Destroy()
		s.RequireNames()
	})
}

func TestTheCSVModule(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		root := s.CopyExample(".")
		root.Write("main.tf", `
module "in_use" {
  source = "./modules/address-csv"
  path   = "nodes.csv"
}
output "addresses" { value = module.in_use.addresses }`)
		root.Write("nodes.csv", "\ufeffHosts\r\n\"owner (last, first)\",IP Address,DNS Name\r\nx,10.0.0.2/24,cp-1\r\ny,FD00::A,\"db, old\"\r\n,,\r\n")
		root.Init()
		root.Apply()
		require.Equal(t, "addresses", site.Outputs[struct{ Addresses map[string]string }](root).Addresses, map[string]string{"cp-1": "10.0.0.2", "db, old": "fd00::a"})
		root.Write("nodes.csv", "name,address\ncp-1,10.0.0.2\ncp-1,10.0.0.3\n")
		require.Text(t, root.ApplyError(), `Line 3: "cp-1" has several addresses`)
	})
}
