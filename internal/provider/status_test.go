package provider_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

const nodeWithMachine = `
resource "ipam_node_ip" "a" {
  name = "a"
  pool = "lan"
}
resource "terraform_data" "machine" {
  triggers_replace = ipam_node_ip.a.address
  lifecycle { create_before_destroy = true }
}
`

func TestLostAndTakenClaims(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t).Using(cli)
		s.Pool("lan", "10.0.0.10-20")
		st := s.State("prod", nodeWithMachine)
		st.Apply()

		s.ReleaseByHand(model.Filter{Owner: "prod"})
		require.Equal(t, "plan for a lost claim", site.Actions(st.Plan()), map[string]string{"ipam_node_ip.a": inPlace})
		require.Equal(t, "claims after planning", s.Holdings(), nil)
		require.Text(t, st.Apply(), "Claim is lost", "0 added, 1 changed, 0 destroyed")
		require.Equal(t, "restored", s.Holdings(), map[string]string{"a": "10.0.0.10"})

		s.ReleaseByHand(model.Filter{Owner: "prod"})
		s.Take("rival", "lan", "10.0.0.10")
		require.Text(t, st.ApplyError(), "Claim is taken", `10.0.0.10 is now held by node claim "rival"`, "-replace")
		st.Apply("-replace=ipam_node_ip.a")
		require.Equal(t, "after -replace of a taken claim", s.Holdings(), map[string]string{"a": "10.0.0.11", "rival": "10.0.0.10"})

		// The machine spreads create_before_destroy to the claim.
		st.Apply("-replace=ipam_node_ip.a")
		require.Equal(t, "after -replace of a held claim", s.Holdings(), map[string]string{"a": "10.0.0.12", "rival": "10.0.0.10"})

		s.ReleaseByHand(model.Filter{Owner: "prod"})
		s.Take("late", "lan", "10.0.0.12")
		st.Destroy("-refresh=false")
		require.Equal(t, "after a blind destroy", s.Holdings(), map[string]string{"late": "10.0.0.12", "rival": "10.0.0.10"})
	})
}

func TestImportAndHandover(t *testing.T) {
	t.Parallel()
	const claims = `
resource "ipam_vip" "api" {
  name     = "api"
  pool     = "lan"
  address  = "10.0.0.9"
  families = ["IPv4"]
  port     = 443
  ttl      = "168h"
  labels   = {}
  within   = ["10.0.0.5 - 9"]
}
resource "ipam_vip_set" "lb" {
  name       = "lb"
  pool       = "lan"
  size       = 2
  contiguous = true
}
resource "ipam_prefix" "pods" {
  name = "pods"
  pool = "lan"
  cidr = "10.0.0.64/26"
}
`
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t).Using(cli)
		s.Pool("lan", "10.0.0.0/24")
		first := s.State("old", claims)
		first.Apply()
		held := s.Holdings()
		first.Run("state", "rm", "ipam_vip.api", "ipam_vip_set.lb", "ipam_prefix.pods")
		id := s.Claims(model.Filter{Name: "api"})[0].ID
		require.Text(t, first.ApplyError("-target=ipam_vip.api"), "Address is already held", `of owner "old"`, fmt.Sprintf(`import { to = ipam_vip.NAME # this resource's address id = "%s" }`, id))

		second := s.State("new", claims)
		if refusal := second.ApplyError("-target=ipam_vip.api"); strings.Contains(refusal, "import") {
			t.Fatalf("another owner was offered an import: %s", refusal)
		}

		imports := ""
		for to, from := range map[string]string{"ipam_vip.api": id.String(), "ipam_vip_set.lb": "lan/10.0.0.2", "ipam_prefix.pods": "lan/10.0.0.64/26"} {
			imports += fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", to, from)
		}
		first.Set(claims + imports)
		require.Text(t, first.Apply(), "3 imported, 0 added, 0 changed, 0 destroyed")

		second.Set(claims + imports)
		require.Text(t, second.Apply(), "Claim changes its owner", "3 imported, 0 added, 3 changed, 0 destroyed")
		require.Text(t, first.ApplyError(), "Claim is taken", "handed over", `of owner "new"`)
		first.Destroy()
		require.Equal(t, "after the old owner's destroy", s.Holdings(), held)
	})
}

func TestWipedStoreComesBackOnlyFrozen(t *testing.T) {
	t.Parallel()
	configuration := func(frozen bool, nodes int) string {
		return fmt.Sprintf(`
resource "ipam_pool" "lan" {
  name    = "lan"
  subnets = [{ cidr = "10.0.0.0/24", gateway = "10.0.0.1" }]
  frozen  = %t
}
resource "ipam_node_ip" "n" {
  count = %d
  name  = count.index
  pool  = ipam_pool.lan.id
}`, frozen, nodes)
	}
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t).Using(cli)
		st := s.State("prod", configuration(false, 6))
		st.Apply()
		held := s.Holdings()

		s.Wipe()
		st.Set(configuration(false, 9))
		require.Text(t, st.ApplyError(), "Pool is lost", s.Prefix, "frozen = true", "-replace")
		require.Equal(t, "handed out", s.Holdings(), nil)

		st.Set(configuration(true, 9))
		require.Text(t, st.ApplyError(), "Pool is frozen")
		require.Equal(t, "restored", s.Holdings(), held)

		s.Wipe()
		namesake := site.CreatePool(t, s.Core, "lan", "10.9.0.0/24")
		require.Text(t, st.ApplyError(), "Pool name is taken")
		require.Text(t, st.RunError("destroy", "-auto-approve"), "state rm")
		st.Run("state", "rm", "ipam_node_ip.n")
		st.Destroy()
		require.Equal(t, "the namesake", require.Must(s.Core.Pool(t.Context(), "lan")).UID, namesake.UID)
		require.Text(t, st.ApplyError(), "Pool already exists", `import { to = ipam_pool.NAME # this resource's address id = "lan" }`)
	})
}

func TestPoolWithAnotherStatesClaimIsNotDestroyed(t *testing.T) {
	t.Parallel()
	s := site.New(t).Using(testenv.CLIs(t)[1])
	st := s.State("platform", "resource \"ipam_pool\" \"lan\" {\nname = \"lan\"\nranges = [\"10.0.0.0/24\"]\n}")
	st.Apply()
	s.Take("prod", "lan", "10.0.0.7")
	require.Text(t, st.RunError("destroy", "-auto-approve"), `Destroying pool "lan" would strand`, `10.0.0.7: node claim "prod"`)
}

func TestLeaseIsRenewedInPlace(t *testing.T) {
	t.Parallel()
	s := site.New(t).Using(testenv.CLIs(t)[0])
	s.Pool("lan", "10.0.0.10-20")
	st := s.State("ci", strings.Replace(nodeWithMachine, `name = "a"`, `ttl = "4h"`, 1))
	st.Apply()
	var passed time.Duration
	for _, step := range []struct {
		clock  time.Duration
		status string
	}{{3 * time.Hour, `"expiring" -> "held"`}, {8 * time.Hour, `"expired" -> "held"`}} {
		s.Advance(step.clock - passed)
		passed = step.clock
		require.Text(t, st.Apply(), step.status, "0 added, 1 changed, 0 destroyed")
		if left := time.Until(s.Claims(model.Filter{})[0].ExpiresAt) - step.clock; left < 3*time.Hour || left > 4*time.Hour {
			t.Fatalf("the lease has %s left by the store's clock", left)
		}
	}
}

func TestLeaseIsRenewedWithoutARefresh(t *testing.T) {
	t.Parallel()
	st := site.New(t).Pool("lan", "10.0.0.10-20").State("ci", strings.Replace(nodeWithMachine, `name = "a"`, `ttl = "4h"`, 1))
	st.Apply()
	st.RequireEmptyPlan("-refresh=false")
	soon := time.Now().Add(119 * time.Minute).UTC().Format(time.RFC3339)
	st.Write("terraform.tfstate", regexp.MustCompile(`"expires_at": "[^"]+"`).ReplaceAllString(st.Run("state", "pull"), `"expires_at": "`+soon+`"`))
	require.Text(t, st.Apply("-refresh=false"), "0 added, 1 changed, 0 destroyed")
	st.RequireEmptyPlan("-refresh=false")
}

func TestQuerySaysWhenItsLimitCutsItShort(t *testing.T) {
	t.Parallel()
	st := site.New(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 120).State("prod", "")
	st.Write("all.tfquery.hcl", `list "ipam_node_ip" "all" { provider = ipam }`)
	require.Text(t, st.Run("query"), "It found 120, and returns the first 100", "limit = 120")
}

func TestTheApplyAfterAnImportMakesAClaimTerraforms(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.10-20")
	address := s.ClaimNode("prod", "a")
	st := s.State("prod", nodeWithMachine+fmt.Sprintf("import {\nto = ipam_node_ip.a\nid = \"lan/%s\"\n}", address))
	require.Text(t, st.Apply(), `"imported" -> "held"`, "1 imported, 1 added, 1 changed")
	require.Equal(t, "maker", s.Claims(model.Filter{})[0].MadeBy, model.MadeByTerraform)
	st.RequireEmptyPlan()
}

func TestTheWrongStoreIsNeitherWrittenNorDestroyedFrom(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		st := s.Pool("lan", "10.0.0.10-20").State("prod", nodeWithMachine)
		st.Apply()
		namesake, empty := site.New(t).Pool("lan", "10.0.0.10-20"), site.New(t)
		st.Configure(namesake.Provider("prod") + nodeWithMachine)
		require.Text(t, st.ApplyError(), "never had")
		require.Equal(t, "claims in the wrong store", namesake.Holdings(), nil)

		st.Configure(empty.Provider("prod") + nodeWithMachine)
		require.Text(t, st.RunError("destroy", "-auto-approve"), "never had", "state rm")

		// A state of release 0.1 has no mark.
		st.Write("terraform.tfstate", regexp.MustCompile(`"private":\s*"[^"]+"`).ReplaceAllString(st.Run("state", "pull"), `"private": "e30="`))
		require.Text(t, st.Destroy(), "Nothing was freed", "ipam release lan:")
		require.Equal(t, "claims in the right store", s.Holdings(), map[string]string{"a": "10.0.0.10"})
	})
}

func TestAPinThatLosesToAPickSaysWhichToReplace(t *testing.T) {
	t.Parallel()
	st := site.New(t).Pool("lan", "10.0.0.10-20").State("prod", block("ipam_node_ip", "new", `name = "new"`)+
		block("ipam_node_ip", "old", `name = "old"`, `address = "10.0.0.10"`, "depends_on = [ipam_node_ip.new]"))
	require.Text(t, st.ApplyError(), `held by node claim "new"`, "move it with -replace")
}

func TestLikelySlipsWarn(t *testing.T) {
	t.Parallel()
	st := site.New(t).Pool("lan", "10.0.0.0/24").Pool("ml", "10.1.0.0/24", func(d *model.Definition) { d.Namespace = "ml" }).
		State("prod", block("ipam_node_ip", "a", `namespace = "ML"`)+
			block("ipam_pool", "p", `name = "p"`, `exclude = ["10.3.0.1"]`, `keep_history = "30d"`,
				`subnets = [{ cidr = "10.2.0.0/24", gateway = "192.0.2.1", gateway_on_link = true }]`))
	require.Text(t, st.Run("plan"), `Did you mean "ml"`, "excludes nothing")
	st.Apply()
	st.RequireEmptyPlan()
}
