package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-ipam/internal/testing/testenv"
)

const (
	stays    = ""
	inPlace  = "update"
	replaces = "delete create"
)

// edit is one change to one resource. local.late holds values that are unknown at plan time.
type edit struct{ resource, before, after, want string }

var claimEdits = []edit{
	{"ipam_node_ip", `name = "a"`, `name = "b"`, inPlace},
	{"ipam_node_ip", ``, `owner = "other"`, inPlace},
	{"ipam_node_ip", `labels = { a = "1" }`, `labels = { a = "2" }`, inPlace},
	{"ipam_node_ip", ``, `ttl = "1h"`, inPlace},
	{"ipam_node_ip", `ttl = "1h"`, ``, inPlace},
	{"ipam_node_ip", `ttl = "1d"`, `ttl = "24h"`, stays},
	{"ipam_node_ip", ``, `namespace = "blue"`, inPlace},
	{"ipam_node_ip", `pool_selector = local.selector`, `pool_selector = local.selector`, inPlace},
	{"ipam_node_ip", `within = ["10.0.1.0/24"]`, `within = ["10.0.2.0/24"]`, inPlace},
	{"ipam_node_ip", `within = ["10.0.1.0/24"]`, `within = [" 10.0.1.0 – 255", ""]`, stays},
	{"ipam_node_ip", ``, `pool = "main"`, stays},
	{"ipam_node_ip", `pool = "main"`, ``, stays},
	{"ipam_node_ip", `pool = "main"`, `pool = ipam_pool.spare.id`, replaces},
	{"ipam_node_ip", `address = "10.0.3.1"`, `address = "10.0.3.2"`, replaces},
	{"ipam_node_ip", `address = "10.0.3.3"`, ``, stays},
	{"ipam_node_ip", `address = "FD00::A:0"`, `address = "fd00:0:0::a:0000"`, stays},
	{"ipam_node_ip", ``, `families = ["IPv4"]`, stays},
	{"ipam_node_ip", ``, `families = ["ipv4", "ipv6"]`, inPlace},
	{"ipam_node_ip", `families = ["ipv6", "ipv4"]`, `families = ["ipv6"]`, inPlace},
	{"ipam_node_ip", `families = ["ipv4", "ipv6"]`, ``, stays},
	{"ipam_node_ip", `families = ["ipv4", "ipv6"]`, `families = ["ipv6", "ipv4"]`, replaces},
	{"ipam_node_ip", ``, `pool = local.late.pool`, stays},
	{"ipam_node_ip", `address = "10.0.3.4"`, `address = local.late.address`, stays},
	{"ipam_node_ip", ``, `families = local.late.families`, inPlace},
	{"ipam_node_ip", `families = ["ipv4", "ipv6"]`, `families = local.late.families`, stays},
	{"ipam_node_ip", ``, "name = local.late.pool\nowner = local.late.pool\nttl = local.late.ttl\nwithin = [local.late.cidr]", inPlace},
	{"ipam_vip", ``, `port = 443`, inPlace},
	{"ipam_vip", ``, `port = 6443`, stays},
	{"ipam_vip", ``, `port = local.late.number`, inPlace},
	{"ipam_vip", ``, `families = ["ipv4", "ipv6"]`, inPlace},
	{"ipam_vip", ``, `families = ["ipv6"]`, replaces},
	{"ipam_vip_set", ``, `size = 5`, inPlace},
	{"ipam_vip_set", ``, `size = 1`, inPlace},
	{"ipam_vip_set", `size = 5`, ``, stays},
	{"ipam_vip_set", `size = 28`, `size = local.late.number`, stays},
	{"ipam_vip_set", `contiguous = true`, ``, inPlace},
	{"ipam_vip_set", ``, `family = "IPV4"`, stays},
	{"ipam_vip_set", ``, `family = "ipv6"`, replaces},
	{"ipam_vip_set", ``, `family = local.late.families[0]`, stays},
	{"ipam_prefix", `cidr = "10.0.8.0/28"`, `prefix_length = 28`, stays},
	{"ipam_prefix", `cidr = "10.0.8.16/28"`, `prefix_length = 27`, replaces},
	{"ipam_prefix", `cidr = "10.0.8.32/28"`, `cidr = "10.0.8.48/28"`, replaces},
	{"ipam_prefix", `cidr = "fd00::1:0:0/96"`, `cidr = "FD00:0::1:0:0 / 96"`, stays},
	{"ipam_prefix", `cidr = "10.0.8.64/28"`, `cidr = local.late.cidr`, stays},
	{"ipam_prefix", `cidr = "10.0.8.80/28"`, "prefix_length = local.late.number\nname = \"n\"", inPlace},
}

var poolEdits = []edit{
	{"ipam_pool", `ranges = ["10.9.0.0/24"]`, `ranges = ["10.9.0.0/24", "10.9.1.0/24"]`, inPlace},
	{"ipam_pool", `ranges = ["10.9.2.1-10.9.2.9"]`, `ranges = ["10.9.2.5-9, 10.9.2.1 - 10.9.2.6"]`, stays},
	{"ipam_pool", `ranges = ["10.9.3.0/24"]`, `ranges = ["10.9.3.0-255"]`, inPlace},
	{"ipam_pool", `subnets = [{ cidr = "fd09::/64" }]`, "subnets = [{ cidr = \"FD09:0::/64\" }]\nranges = [\"fd09::/64\"]", stays},
	{"ipam_pool", `subnets = [{ cidr = "10.9.4.0/24" }]`, `subnets = [{ cidr = "10.9.4.0/23", gateway = "10.9.4.1" }]`, inPlace},
	{"ipam_pool", "ranges = [\"10.9.6.1\"]\nroles = [\"node\", \"vip\"]\nnamespace = \"x\"", "ranges = [\"10.9.6.1\"]\nroles = [\"vip\", \"node\"]\nnamespace = \"x\"", stays},
	{"ipam_pool", `ranges = ["10.9.7.1"]`, "ranges = [\"10.9.7.1\"]\naddress_space = \"other\"", replaces},
	{"ipam_pool", `ranges = ["10.9.8.0/24"]`, `ranges = ["10.9.8.0/24"]
		exclude = ["10.9.8.5"]
		roles = ["node"]
		namespace = "green"
		priority = 4
		reuse_delay = "5m"
		reclaim_expired = true
		frozen = true
		labels = { a = "b" }
		description = local.late.pool`, inPlace},
}

// The main pool's label, gateway and DNS server change in the same apply as its claims.
const editedPlatform = `
resource "ipam_pool" "main" {
  name    = "main"
  roles   = ["node", "vip", "vip_set", "prefix"]
  labels  = local.selector
  ranges  = ["10.0.0.10-10.0.255.255", "fd00::/64"]
  subnets = [{ cidr = "10.0.0.0/16", gateway = "10.0.0.%[1]d", dns_servers = ["10.0.0.%[1]d"] }]
}
resource "ipam_pool" "spare" {
  name   = "spare"
  ranges = ["10.1.0.0/24"]
}
resource "terraform_data" "late" { input = %[1]d }
locals {
  selector = { "label%[1]d" = "x" }
  late = [{ pool = "main", address = "10.0.3.4", families = ["ipv4", "ipv6"], ttl = "1h", cidr = "10.0.8.64/28", number = 28 }][terraform_data.late.output * 0]
}
`

func editedConfiguration(round int, edits []edit) string {
	text := fmt.Sprintf(editedPlatform, round)
	for i, e := range edits {
		body, common := []string{e.before, e.after}[round-1], "depends_on = [ipam_pool.main]"
		if e.resource == "ipam_pool" {
			common = fmt.Sprintf(`name = "p%d"`, i)
		}
		text += fmt.Sprintf("resource %q \"r%d\" {\n%s\n%s\n}\n", e.resource, i, common, body)
	}
	return text
}

func TestEveryArgumentChangesInPlaceOrReplaces(t *testing.T) {
	t.Parallel()
	edits := append(append([]edit{}, claimEdits...), poolEdits...)
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		st := site.New(t).Using(cli).State("prod", editedConfiguration(1, edits))
		st.Apply()
		st.Set(editedConfiguration(2, edits))
		plan := st.Plan()
		planned := site.Actions(plan)
		for i, e := range edits {
			address := fmt.Sprintf("%s.r%d", e.resource, i)
			if planned[address] != e.want {
				t.Errorf("%s: from {%s} to {%s} plans %q, want %q", e.resource, e.before, e.after, planned[address], e.want)
			}
		}
		for _, change := range plan.ResourceChanges {
			if change.Change.Actions.Update() && change.Type != "ipam_pool" && change.Type != "terraform_data" {
				requireHeldValuesKnown(t, change)
			}
		}
		st.Apply(testenv.PlanFile)
		st.RequireEmptyPlan()
	})
}

func requireHeldValuesKnown(t *testing.T, change *tfjson.ResourceChange) {
	t.Helper()
	before, after := change.Change.Before.(map[string]any), change.Change.After.(map[string]any)
	for _, name := range []string{"id", "pool", "address", "address_cidr", "gateway", "cidr", "first_address", "created_at", "pool_labels"} {
		require.Equal(t, change.Address+"."+name, after[name], before[name])
	}
	if held, ok := before["addresses"].([]any); ok {
		kept := min(len(held), len(after["addresses"].([]any)))
		require.Equal(t, change.Address+".addresses", after["addresses"].([]any)[:kept], held[:kept])
	}
}

func TestEditingWhatSteersPicksWarns(t *testing.T) {
	t.Parallel()
	s := site.New(t).Using(testenv.CLIs(t)[0])
	s.Pool("lan", "10.0.0.0/24")
	const claim = "resource \"ipam_node_ip\" \"a\" {\npool = \"lan\"\nwithin = [\"10.0.0.0/25\"]\n}"
	st := s.State("prod", claim)
	st.Apply()
	st.Set(strings.Replace(claim, "0.0/25", "0.128/25", 1))
	require.Text(t, st.Run("plan"), "Claim stays where it is", `Changing within steers new picks only`, "-replace")
}
