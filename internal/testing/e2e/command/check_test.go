package command_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/consul/api"
)

// hand edits keys as someone would in Consul's UI.
type hand struct {
	*site.Site
	before map[string]string
}

// find returns the first key under a prefix whose value holds the text.
func (h hand) find(prefix, text string) string {
	h.T.Helper()
	for _, key := range slices.Sorted(maps.Keys(h.before)) {
		if strings.HasPrefix(key, prefix) && strings.Contains(h.before[key], text) {
			return key
		}
	}
	h.T.Fatalf("no key under %s holds %q", prefix, text)
	return ""
}

// put uses a transaction, which unlike a URL takes any key.
func (h hand) put(key, value string) {
	_, _, _, err := h.Agent.Client().Txn().Txn(api.TxnOps{{KV: &api.KVTxnOp{Verb: api.KVSet, Key: h.Prefix + "/" + key, Value: []byte(value)}}}, nil)
	require.NoError(h.T, err)
}

func (h hand) remove(prefix string) {
	_, err := h.Agent.Client().KV().DeleteTree(h.Prefix+"/"+prefix, nil)
	require.NoError(h.T, err)
}

func (h hand) edit(prefix, old, replacement string) {
	key := h.find(prefix, old)
	h.put(key, strings.Replace(h.before[key], old, replacement, 1))
}

const (
	records = "ledgers/lan/claims/"
	pages   = "ledgers/lan/pages/"
	index   = "ledgers/lan/owners/"
	head    = "ledgers/lan/head"
	victim  = `"10.0.0.7/32"`
)

var damage = []struct {
	name, found string
	repairable  bool
	do          func(h hand)
}{
	{"claim deleted", "which no record of it lists", true, func(h hand) { h.remove(h.find(records, victim)) }},
	{"claim moved to a free address", "the pages do not say so", true, func(h hand) { h.edit(records, victim, `"10.0.3.7/32"`) }},
	{"claim given another owner", "index entry", true, func(h hand) { h.edit(records, `"owner":"prod"`, `"owner":"other"`) }},
	{"claim given another name", "index entry", true, func(h hand) { h.edit(records, `"name":"n7"`, `"name":"seven"`) }},
	{"child list emptied", "lists the child pools", true, func(h hand) { h.edit("ledgers/site/claims/", `,"children":["child"]`, "") }},
	{"head deleted", "head is missing", true, func(h hand) { h.remove(head) }},
	{"head garbled", "not the expected JSON", true, func(h hand) { h.put(head, "{") }},
	{"head edited", "checksum", true, func(h hand) { h.edit(head, `"claims":400`, `"claims":4`) }},
	{"head put back from earlier", "counts 400 claims", true, func(h hand) { h.ClaimNode("prod", "later", "--pool", "lan"); h.put(head, h.before[head]) }},
	{"page deleted", "page is missing", true, func(h hand) { h.remove(h.find(pages, "")) }},
	{"page garbled", "checksum", true, func(h hand) { h.put(h.find(pages, ""), "free") }},
	{"page added", "not part of the pool", true, func(h hand) { h.put(pages+"0000ffff", "x") }},
	{"index deleted", "missing or wrong", true, func(h hand) { h.remove(index) }},
	{"index entry wrong", "missing or wrong", true, func(h hand) { h.put(h.find(index, ""), "aaaaaaaaaaaaaaaa") }},
	{"index entry added", "belongs to no claim", true, func(h hand) { h.put(index+"a/b/c", "aaaaaaaaaaaaaaaa") }},
	{"catalog deleted", "catalog counts 0 pools", true, func(h hand) { h.remove("catalog") }},
	{"catalog garbled", "not the expected JSON", true, func(h hand) { h.put("catalog", "x") }},

	{"claim garbled", "not the expected JSON", false, func(h hand) { h.put(h.find(records, victim), "{") }},
	{"claim copied", "it holds claim", false, func(h hand) { h.put(records+"aaaaaaaaaaaaaaaa", h.before[h.find(records, victim)]) }},
	{"claim moved onto another", "both hold 10.0.0.8", false, func(h hand) { h.edit(records, victim, `"10.0.0.8/32"`) }},
	{"claim moved out of the pool", "does not offer", false, func(h hand) { h.edit(records, victim, `"10.9.0.7/32"`) }},
	{"claim from a newer release", "format 3", false, func(h hand) { h.edit(records, `"format":2`, `"format":3`) }},
	{"key added", "does not belong", false, func(h hand) { h.put("ledgers/lan/notes\x1b[2J", "x") }},
	{"definition deleted", "definition is missing", false, func(h hand) { h.remove("pools/lan") }},
	{"definition garbled", "not the expected JSON", false, func(h hand) { h.put("pools/lan", "{") }},
	{"definition shrunk", "does not offer", false, func(h hand) { h.edit("pools/lan", "10.0.0.0/22", "10.0.0.0/24") }},
	{"definition grown over another", "10.1.0.0", false, func(h hand) { h.edit("pools/lan", "10.0.0.0/22", "10.0.0.0/15") }},
	{"format garbled", "not a format number", false, func(h hand) { h.put("format", "one") }},
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	t.Parallel()
	source := site.New(t).Pool("lan", "10.0.0.0/22").Pool("site", "10.1.0.0/16").Fill("lan", "prod", 400)
	prefix := require.JSON[site.Listed](t, source.OK(strings.Fields("claim prefix --owner prod --name block --pool site --prefix-length 24 --json")...))
	source.Pool("child", prefix.Addresses[0], func(d *model.Definition) { require.NoError(t, d.Parent.UnmarshalText([]byte(prefix.ID))) })
	source.Exits(0, "Checked 3 pools and 401 claims", "check")
	export := site.Saved(t, "export.jsonl", source.OK("export"))

	for _, d := range damage {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			s := site.New(t)
			s.OK("import", export)
			s.OK("recover", "--finish", "--yes")
			d.do(hand{s, s.Keys()})
			damaged := s.Keys()
			found := s.Exits(1, "stored data is damaged", "check")
			require.Text(t, found.Stdout+found.Stderr, d.found)
			require.Equal(t, "a control code is printed", strings.Contains(found.Stdout, "\x1b"), false)
			require.Equal(t, "check wrote nothing", maps.Equal(s.Keys(), damaged), true)

			if !d.repairable {
				s.Exits(1, "stored data is damaged", "check", "--repair")
				after := s.Keys()
				for key, value := range damaged {
					if strings.Contains(key, "/claims/") || strings.HasPrefix(key, "pools/") {
						require.Equal(t, key, after[key], value)
					}
				}
				return
			}
			s.Exits(0, "no problems", "check", "--repair")
			requirePagesFollowClaims(s)
		})
	}
}

// requirePagesFollowClaims takes every free address of the pool, and so shows which are handed out.
func requirePagesFollowClaims(s *site.Site) {
	s.T.Helper()
	held := s.List("--pool", "lan")
	const offered = 1022
	rest := strings.Fields(s.OK("claim", "vip_set", "--owner", "rest", "--name", "rest", "--pool", "lan", "--size", "600"))
	for _, c := range held {
		if slices.Contains(rest, c.Addresses[0]) {
			s.T.Fatalf("%s was handed out twice", c.Addresses[0])
		}
	}
	for _, pool := range require.JSON[[]struct {
		Name string
		Free int
	}](s.T, s.OK("pools", "--json")) {
		if pool.Name == "lan" {
			require.Equal(s.T, "free addresses", pool.Free, offered-len(held)-len(rest))
		}
	}
	require.Equal(s.T, "found through the index", len(s.List("--pool", "lan", "--owner", held[0].Owner)), len(slices.DeleteFunc(slices.Clone(held),
		func(c site.Listed) bool { return c.Owner != held[0].Owner })))
}

func TestARepairKeepsHeldWhatHasLostItsRecord(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.1-2")
	st := s.State("prod", `resource "ipam_node_ip" "n" { count = 2 }`)
	st.Apply()
	before := s.List()
	hand{Site: s}.remove(records)
	s.Exits(0, "no problems", "check", "--repair")
	s.Exits(3, "no ips available", "claim", "node", "--owner", "other", "--name", "a")

	require.Text(t, st.Apply(), "0 added, 2 changed, 0 destroyed")
	require.Equal(t, "claims", s.List(), before)
	s.OK("check")
}

func TestARepairKeepsThePrefixOfAChildPoolHeld(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("site", "10.1.0.0/24")
	prefix := require.JSON[site.Listed](t, s.OK(strings.Fields("claim prefix --owner prod --name block --prefix-length 25 --json")...))
	s.Pool("child", prefix.Addresses[0], func(d *model.Definition) { require.NoError(t, d.Parent.UnmarshalText([]byte(prefix.ID))) })
	hand{Site: s}.remove("ledgers/site/claims/")
	require.Text(t, s.Exits(1, "stored data is damaged", "check").Stdout, "does not hold")
	s.Exits(0, "no problems", "check", "--repair")
	require.Equal(t, "the prefix's holder", s.List("--pool", "site")[0].ID, prefix.ID)
}
