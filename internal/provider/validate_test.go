package provider_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-ipam/internal/testing/testenv"
)

// mistake is a bad argument, what else its block needs, and a part of the message.
type mistake struct{ block, argument, rest, says string }

const (
	aPool  = `resource "ipam_pool"`
	aNode  = `resource "ipam_node_ip"`
	aGroup = `resource "ipam_node_group"`
	named  = `name = "p"`
	ranged = named + "\nranges = [\"10.0.0.0/24\"]"
)

var mistakes = []mistake{
	{aPool, `name = "Lan"`, `ranges = ["10.0.0.1"]`, "is not a pool name"},
	{aPool, `ranges = ["10.0.0.0/24", "10.0.1.5/24"]`, named, `"10.0.1.5/24" has host bits set`},
	{aPool, `ranges = ["010.0.0.1"]`, named, "leading zero"},
	{aPool, `ranges = ["10.0.0.9-10.0.0.1"]`, named, "reversed"},
	{aPool, `ranges = ["fe80::1%eth0"]`, named, "zone"},
	{aPool, `ranges = ["10.0.0.1-fd00::1"]`, named, "mixes IPv4 and IPv6"},
	{aPool, `ranges = []`, named + "\nsubnets = [{ cidr = \"10.0.0.0/24\" }]", "list of ranges is empty"},
	{aPool, `exclude = concat([for i in range(1024) : "10.0.0.1"], ["10.0.0.2"])`, ranged, "the limit is 1024"},
	{aPool, `subnets = [{ cidr = "10.0.0.0/24", gateway = "10.0.1.1" }]`, named, "neither inside 10.0.0.0/24"},
	{aPool, `subnets = [{ cidr = "10.0.0.0/24", dns_servers = ["dns.example.com"] }]`, named, "not an IPv4 or IPv6 address"},
	{aPool, `subnets = [{ cidr = "10.0.0.0/24" }, { cidr = "10.0.0.0/25" }]`, named, "overlap"},
	{aPool, `subnets = [{ cidr = "10.0.1.0/24" }]`, ranged, "touches no range"},
	{aPool, `quotas = [{ each = 1.5 }]`, ranged, "whole number of addresses"},
	{aPool, `quotas = [{ owners = "ci-*" }]`, ranged, "a limit for each"},
	{aGroup, `nodes = ["a", ""]`, ``, "empty name"},
	{aGroup, `pinned = { b = "10.0.0.1" }`, `nodes = ["a"]`, "not one of the nodes"},
	{aGroup, `pinned = { a = "10.0.0" }`, `nodes = ["a"]`, "not an IPv4 or IPv6 address"},
	{aPool, `roles = ["nodes"]`, ranged, "use node, vip, vip_set or prefix"},
	{aPool, `reuse_delay = "5"`, ranged, "a number and a unit"},
	{aPool, `parent = "10.0.0.0/16"`, ranged, "not the id of a claim"},
	{aNode, `owner = ""`, ``, "owner is empty"},
	{aNode, `name = "a\u001b[31m"`, ``, "control character"},
	{aNode, `name = format("%0254d", 0)`, ``, "the limit is 253"},
	{aNode, `labels = { for i in range(65) : i => "" }`, ``, "the limit is 64 labels"},
	{aNode, `address = "10.0.0.5/24"`, ``, "leave out the /"},
	{aNode, `address = "10.0.0.5"`, `families = ["ipv6"]`, "not in the claim's first family"},
	{aNode, `address = "10.0.0.5"`, `within = ["10.0.1.0/24"]`, "is not within"},
	{aNode, `families = ["ipv4", "ipv4"]`, ``, "listed once"},
	{aNode, `families = []`, ``, "leave families out"},
	{aNode, `ttl = "500ms"`, ``, "whole number of seconds"},
	{`resource "ipam_vip"`, `port = 70000`, ``, "from 1 to 65535"},
	{`resource "ipam_vip_set"`, `size = 1025`, ``, "from 1 to 1024"},
	{`resource "ipam_vip_set"`, `family = "v4"`, ``, `write "ipv4" or "ipv6"`},
	{`resource "ipam_prefix"`, `prefix_length = 40`, `family = "ipv4"`, "between 1 and 32"},
	{`resource "ipam_prefix"`, `prefix_length = 25`, `cidr = "10.0.0.0/24"`, "contradicts"},
	{`data "ipam_claims"`, `owner = ""`, ``, "owner is empty"},
	{`data "ipam_pools"`, `role = "nodes"`, ``, "not a kind of claim"},
}

func TestMistakesFailValidationOnTheirAttribute(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		w := testenv.NewWorkspace(t, cli)
		w.Configure("")
		for i, m := range mistakes {
			w.Write(fmt.Sprintf("m%d.tf", i), fmt.Sprintf("%s \"m%d\" {\n%s\n%s\n}\n", m.block, i, m.argument, m.rest))
		}
		w.Init()
		printed, _ := w.Exec("validate", "-json")
		var result tfjson.ValidateOutput
		if err := json.Unmarshal([]byte(printed), &result); err != nil {
			t.Fatal(err)
		}
		for i, m := range mistakes {
			if !slices.ContainsFunc(result.Diagnostics, func(d tfjson.Diagnostic) bool {
				return d.Range != nil && d.Range.Filename == fmt.Sprintf("m%d.tf", i) && d.Range.Start.Line == 2 && strings.Contains(d.Detail, m.says)
			}) {
				t.Errorf("no error with %q points at %s", m.says, m.argument)
			}
		}
		if t.Failed() || result.ErrorCount != len(mistakes) {
			t.Fatalf("%d errors for %d mistakes:\n%s", result.ErrorCount, len(mistakes), testenv.Unwrap(printed))
		}
	})
}
