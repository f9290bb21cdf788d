package provider_test

import (
	"fmt"
	"math/big"
	"regexp"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/querycheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/provider"
	"terraform-provider-ipam/internal/testing/testenv"
)

const wholeCluster = `
resource "ipam_pool" "lan" {
  name    = "lan"
  roles   = ["node", "vip", "vip_set", "prefix"]
  ranges  = ["10.20.0.50-10.20.3.200", "fd00:20::/64"]
  exclude = ["10.20.1.0/28"]
  labels  = { site = "a" }
  subnets = [
    { cidr = "10.20.0.0/22", gateway = "10.20.0.1", dns_servers = ["10.20.0.2"] },
    { cidr = "fd00:20::/64", gateway = "fe80::1", labels = { subnet_id = "5b4e" } },
  ]
}
resource "ipam_node_ip" "a" {
  name       = "a"
  families   = ["ipv4", "ipv6"]
  labels     = { role = "control" }
  ttl        = "7d"
  depends_on = [ipam_pool.lan]
}
resource "ipam_vip" "api" {
  name     = "api"
  pool     = ipam_pool.lan.id
  address  = "fd00:20::a"
}
resource "ipam_vip_set" "lb" {
  name          = "lb"
  pool_selector = ipam_pool.lan.labels
  size          = %d
  depends_on    = [ipam_node_ip.a]
}
resource "ipam_prefix" "pods" {
  name          = "pods"
  pool          = ipam_pool.lan.id
  prefix_length = 24
  within        = ["10.20.2.0/23"]
}
data "ipam_pool" "lan" {
  name       = ipam_pool.lan.id
  depends_on = [ipam_vip.api, ipam_vip_set.lb, ipam_prefix.pods]
}
data "ipam_pools" "for_nodes" {
  role       = "node"
  depends_on = [ipam_vip.api, ipam_vip_set.lb, ipam_prefix.pods]
}
data "ipam_claims" "all" {
  owner      = "prod"
  depends_on = [ipam_vip.api, ipam_vip_set.lb, ipam_prefix.pods]
}
`

// The library reads its CLI from the environment, so these tests cannot run in parallel.
func TestAcceptance(t *testing.T) {
	for _, cli := range testenv.CLIs(t) {
		t.Run(cli.Name, func(t *testing.T) {
			t.Setenv("TF_ACC_TERRAFORM_PATH", cli.Path)
			t.Setenv("TF_ACC_PROVIDER_HOST", "terraform.local")
			t.Setenv("TF_ACC_PROVIDER_NAMESPACE", "ipam")
			t.Setenv("CHECKPOINT_DISABLE", "1")
			t.Setenv("HOME", t.TempDir())
			t.Setenv("TF_CLI_CONFIG_FILE", "")
			s, served := site.New(t).Using(cli), provider.New("test", provider.Connector())
			t.Cleanup(served.Close)
			steps := lifecycleSteps(s)
			if cli.Name == "terraform" {
				steps = append(steps, identitySteps()...)
			}
			resource.UnitTest(t, resource.TestCase{
				ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){"ipam": providerserver.NewProtocol6WithError(served)},
				Steps:                    steps,
				CheckDestroy: func(*terraform.State) error {
					if left := require.Must(s.Core.Reports(t.Context(), model.PoolFilter{})); len(left) > 0 {
						return fmt.Errorf("%d pools are left", len(left))
					}
					return nil
				},
			})
		})
	}
}

func at(name string, steps ...string) tfjsonpath.Path {
	path := tfjsonpath.New(name)
	for _, step := range steps {
		path = path.AtMapKey(step)
	}
	return path
}

func textList(values ...string) knownvalue.Check {
	checks := make([]knownvalue.Check, len(values))
	for i, value := range values {
		checks[i] = knownvalue.StringExact(value)
	}
	return knownvalue.ListExact(checks)
}

func lifecycleSteps(s *site.Site) []resource.TestStep {
	is, text := statecheck.ExpectKnownValue, knownvalue.StringExact
	// 919 IPv4 addresses less 16 excluded, and a /64 less its first address.
	total, _, _ := big.ParseFloat("18446744073709552518", 10, 512, big.ToNearestEven)
	configured := func(size int) string {
		return testenv.RequiredProviders + s.Provider("prod") + fmt.Sprintf(wholeCluster, size)
	}
	steps := []resource.TestStep{{
		Config: configured(2),
		ConfigStateChecks: []statecheck.StateCheck{
			is("ipam_pool.lan", at("address_space"), text("default")),
			is("ipam_node_ip.a", at("pool"), text("lan")),
			is("ipam_node_ip.a", at("owner"), text("prod")),
			is("ipam_node_ip.a", at("address_cidr"), text("10.20.0.50/22")),
			is("ipam_node_ip.a", at("gateway"), text("10.20.0.1")),
			is("ipam_node_ip.a", at("dns_servers"), textList("10.20.0.2")),
			is("ipam_node_ip.a", at("pool_labels", "site"), text("a")),
			is("ipam_node_ip.a", at("ipv6", "address_cidr"), text("fd00:20::1/64")),
			is("ipam_node_ip.a", at("ipv6", "subnet_labels", "subnet_id"), text("5b4e")),
			is("ipam_node_ip.a", at("expires_at"), knownvalue.StringRegexp(regexp.MustCompile(`^20.*Z$`))),
			is("ipam_vip.api", at("url"), text("https://[fd00:20::a]:6443")),
			is("ipam_vip.api", at("ipv4"), knownvalue.Null()),
			is("ipam_vip.api", at("expires_at"), knownvalue.Null()),
			is("ipam_vip_set.lb", at("ranges"), textList("10.20.0.51-10.20.0.51", "10.20.0.52-10.20.0.52")),
			is("ipam_vip_set.lb", at("host_cidrs"), textList("10.20.0.51/32", "10.20.0.52/32")),
			is("ipam_prefix.pods", at("last_address"), text("10.20.2.255")),
			is("data.ipam_pool.lan", at("total"), knownvalue.NumberExact(total)),
			is("data.ipam_pool.lan", at("used"), knownvalue.Int64Exact(261)),
			is("data.ipam_pools.for_nodes", at("pools").AtSliceIndex(0).AtMapKey("used"), knownvalue.Int64Exact(261)),
			is("data.ipam_claims.all", at("claims").AtSliceIndex(1).AtMapKey("kind"), text("vip")),
			is("data.ipam_claims.all", at("addresses"), textList("10.20.0.50", "fd00:20::1", "fd00:20::a", "10.20.0.51", "10.20.0.52", "10.20.2.0/24")),
		},
	}, {
		Config: configured(3),
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectResourceAction("ipam_vip_set.lb", plancheck.ResourceActionUpdate),
			plancheck.ExpectKnownValue("ipam_vip_set.lb", at("addresses").AtSliceIndex(1), text("10.20.0.52")),
			plancheck.ExpectUnknownValue("ipam_vip_set.lb", at("addresses").AtSliceIndex(2)),
		}},
		ConfigStateChecks: []statecheck.StateCheck{is("ipam_vip_set.lb", at("addresses"), textList("10.20.0.51", "10.20.0.52", "10.20.0.53"))},
	}}
	for _, imported := range [][2]string{{"ipam_pool.lan", ""}, {"ipam_node_ip.a", "lan/FD00:20::1"}} {
		steps = append(steps, resource.TestStep{ResourceName: imported[0], ImportStateId: imported[1], ImportState: true, ImportStateVerify: true})
	}
	return steps
}

func identitySteps() []resource.TestStep {
	return []resource.TestStep{
		{ResourceName: "ipam_vip.api", ImportState: true, ImportStateKind: resource.ImportBlockWithResourceIdentity},
		{
			Query: true,
			Config: `
list "ipam_pool" "all" { provider = ipam }
list "ipam_vip_set" "nobody" {
  provider = ipam
  config { owner = "nobody" }
}
list "ipam_node_ip" "control" {
  provider         = ipam
  include_resource = true
  config { labels = { role = "control" } }
}`,
			QueryResultChecks: []querycheck.QueryResultCheck{
				querycheck.ExpectIdentity("ipam_pool.all", map[string]knownvalue.Check{"name": knownvalue.StringExact("lan")}),
				querycheck.ExpectLength("ipam_node_ip.control", 1),
				querycheck.ExpectLength("ipam_vip_set.nobody", 0),
			},
		},
	}
}
