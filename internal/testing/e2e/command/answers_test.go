package command_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

type counts struct{ Used, Free int }

func TestAVIPPoolWithOnlyUnusableAddressesLeftIsFull(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("vips", "10.0.0.254-10.0.1.1", func(d *model.Definition) { d.Roles = []model.Kind{model.KindVIP} })
	s.OK("claim", "vip", "--owner", "prod", "--name", "a")
	s.OK("claim", "vip", "--owner", "prod", "--name", "b")
	s.Exits(3, "no ips available", "claim", "vip", "--owner", "prod", "--name", "c")
	require.Equal(t, "counts", require.JSON[[]counts](t, s.OK("pools", "--json")), []counts{{Used: 2}})
	require.Text(t, s.OK("pools"), "full")
	require.Text(t, s.OK("map", "vips"), "full")
	require.Text(t, s.OK("pools", "--prometheus"), `state="free"} 0`+"\n")
}

func TestAPrefixCountsTheSameForItsPoolAndItsOwner(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("site", "10.0.0.0/8", func(d *model.Definition) { d.Roles = nil })
	s.OK("claim", "prefix", "--owner", "prod", "--name", "a", "--pool", "site", "--cidr", "10.0.0.0/16")
	require.Equal(t, "used", require.JSON[[]counts](t, s.OK("pools", "--json"))[0].Used, 65536)
	require.Text(t, s.OK("pools"), "65536")
	require.Equal(t, "the map has another count", strings.Contains(s.OK("map", "site"), "65535"), false)
}

func TestANamespaceInAnotherCaseIsPointedOut(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("global", "10.0.0.0/24").Pool("gpu", "10.1.0.0/24", func(d *model.Definition) { d.Namespace = "ml" })
	s.Exits(0, `"ml"`, "claim", "node", "--owner", "prod", "--name", "a", "--namespace", "ML")
	require.Text(t, s.State("prod", `resource "ipam_node_ip" "a" { namespace = "ML" }`).Apply(), "Warning", `"ml"`)
}

func TestThePoolThatOffersAnAddressIsNamedAmongMany(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("zone", "10.99.0.0/24", func(d *model.Definition) { d.Roles = nil })
	for i := range 33 {
		s.Pool(fmt.Sprint("p", i), fmt.Sprintf("10.0.%d.0/24", i))
	}
	s.Exits(1, "zone", "claim", "node", "--owner", "prod", "--name", "a", "--address", "10.99.0.7")
}

type endlessNewlines struct{}

func (endlessNewlines) Read(into []byte) (int, error) {
	return io.ReadFull(strings.NewReader(strings.Repeat("\n", len(into))), into)
}

func TestImportOfEndlessEmptyLinesEnds(t *testing.T) {
	t.Parallel()
	cmd := site.OnFile(t).Command("import", "-")
	cmd.Stdin = endlessNewlines{}
	site.Run(t, cmd).Require(t, 1, "export")
}

func TestAFamilyIsDroppedFromTheClaimsFirst(t *testing.T) {
	t.Parallel()
	const configuration = `
resource "ipam_pool" "lan" {
  name   = "lan"
  ranges = %s
}
resource "ipam_node_ip" "n" {
  pool     = ipam_pool.lan.name
  families = %s
}`
	const bothRanges, oneRange, bothFamilies, oneFamily = `["10.0.0.0/24", "fd00::/64"]`, `["10.0.0.0/24"]`, `["ipv4", "ipv6"]`, `["ipv4"]`
	st := site.New(t).State("prod", fmt.Sprintf(configuration, bothRanges, bothFamilies))
	st.Apply()
	st.Set(fmt.Sprintf(configuration, oneRange, oneFamily))
	require.Text(t, st.ApplyError(), "fd00::1", "apply their change first")
	for _, ranges := range []string{bothRanges, oneRange} {
		st.Set(fmt.Sprintf(configuration, ranges, oneFamily))
		require.Text(t, st.Apply(), "0 added, 1 changed, 0 destroyed")
	}
}
