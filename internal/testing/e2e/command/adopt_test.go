package command_test

import (
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func adopt(s *site.Site, sheet string, flags ...string) site.Result {
	return site.Run(s.T, s.Command(append([]string{"adopt", site.Saved(s.T, "hosts.csv", sheet)}, flags...)...))
}

// recordsOf writes each claim as "pool kind owner/name addresses", by name.
func recordsOf(s *site.Site) (records []string) {
	for _, c := range s.Claims(model.Filter{}) {
		records = append(records, fmt.Sprintf("%s %s %s/%s %s", c.ID.Pool(), c.Kind, c.Owner, c.Name, strings.Join(c.Addresses(), ",")))
	}
	return records
}

func quotaForEach(owners model.Pattern, each uint64) func(*model.Definition) {
	return func(d *model.Definition) { d.Quotas = []model.Quota{{Owners: owners, Each: new(addrs.CountOf(each))}} }
}

func TestAdoptRecordsEachAddressInItsInnermostPool(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.0/16,fd00::/64", func(d *model.Definition) {
			d.Subnets = []model.Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/16"), Gateway: netip.MustParseAddr("10.0.0.1")}}
		}, quotaForEach("a", 1))
		block := site.Claim(t, s.Core, model.Request{Pool: "lan", Asked: netip.MustParsePrefix("10.0.7.0/24"), Spec: model.Spec{Kind: model.KindPrefix, Owner: "p", Name: "block"}})
		s.Pool("child", "10.0.7.0/24", func(d *model.Definition) { d.Parent, d.Frozen = block.ID, true })
		s.Pool("vips", "10.1.0.0/24", func(d *model.Definition) { d.Roles = []model.Kind{model.KindVIP} })
		const sheet = "IP,Name,Owner,Kind\nfd00::2,db,a,\n10.0.0.2/16,db,a,\n10.0.0.1,router,,\n10.0.0.3,,,\n10.0.7.5,inner,a,\n10.1.0.9,api,a,\n" +
			"10.0.8.0/24,pods,a,\n10.0.0.11,lb,a,vip_set\n10.0.0.10,lb,a,vip_set\n10.0.0.2,db,a,\n10.0.7.0/24,block,p,\n"

		preview := adopt(s, sheet, "--owner", "office").Require(t, 0, "Would adopt 6 claims; 1 already recorded, 2 skipped")
		require.Text(t, preview.Stderr, `Line 4 is skipped: Pool "lan" never hands out 10.0.0.1`)
		require.Equal(t, "claims after the preview", len(recordsOf(s)), 1)

		adopt(s, sheet, "--owner", "office", "--yes").Require(t, 0, "Adopted 6 claims")
		want := []string{
			"lan node office/ 10.0.0.3", "vips vip a/api 10.1.0.9", "lan prefix p/block 10.0.7.0/24", "lan node a/db 10.0.0.2,fd00::2",
			"child node a/inner 10.0.7.5", "lan vip_set a/lb 10.0.0.10,10.0.0.11", "lan prefix a/pods 10.0.8.0/24",
		}
		require.Equal(t, "claims", recordsOf(s), want)
		adopt(s, sheet, "--owner", "office", "--yes").Require(t, 0, "Adopted 0 claims; 7 already recorded")
		require.Equal(t, "the next free address", s.ClaimNode("b", "new", "--pool", "lan", "--within", "10.0.0.2-4"), "10.0.0.4")

		s.Advance(time.Hour)
		s.OK("reconcile", "--owner", "a", "--live-command", "echo other", "--allow-empty", "--yes")
		require.Equal(t, "claims after reconciling", len(recordsOf(s)), len(want)+1)
		s.OK("check")
	})
}

func TestAdoptNamesEveryConflictAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24").Pool("dmz", "10.1.0.0/24").Pool("lab", "10.1.0.0/24", func(d *model.Definition) { d.AddressSpace = "lab" })
	s.Take("other", "lan", "10.0.0.50")
	s.ClaimNode("a", "named", "--pool", "dmz")
	sheet, wanted := "address,name,owner\n10.0.0.2,fine,a\n10.0.0.64/28,block,a\n", []string{}
	for i, test := range [][2]string{
		{"10.0.0.50,x,a", "10.0.0.50 lies in the prefix 10.0.0.48/30 of line 10"},
		{"10.0.0.2,twin,a", "10.0.0.2 is also on line 2"},
		{"10.0.0.3,fine,a", `"fine" is also on line 2`},
		{"10.0.0.4,named,a", `The name belongs to node claim "named"`},
		{"10.0.0.5,y,", "10.0.0.5 has no owner"},
		{"10.0.0.70,z,a", "10.0.0.70 lies in the prefix 10.0.0.64/28 of line 3"},
		{"10.0.0.48/30,around,a", `10.0.0.48/30 is held by`},
		{"10.1.0.9,w,a", `10.1.0.9 lies in pool "dmz" of address space "default", and in pool "lab"`},
		{"10.9.0.9,v,a", "10.9.0.9 lies in no pool"},
		{"10.0.0,u,a", `"10.0.0" is not an IPv4 or IPv6 address`},
	} {
		sheet, wanted = sheet+test[0]+"\n", append(wanted, fmt.Sprintf("Line %d: %s", i+4, test[1]))
	}
	before := s.Keys()
	require.Text(t, adopt(s, sheet, "--yes").Require(t, 1, "Nothing was adopted").Stderr, wanted...)
	adopt(s, "ip,name,owner\n10.0.0.2,fine,a\n10.0.0.50,other,a\n", "--yes").Require(t, 1, `Line 3: 10.0.0.50 is held by node claim "other"`)
	require.Equal(t, "the store's keys", s.Keys(), before)

	result := adopt(s, "Where,Server\n10.1.0.9,w\n10.1.0.10,w\n10.9.0.9,v\n", "--yes", "--json", "--owner", "a",
		"--column", "address=Where", "--column", "name=server", "--address-space", "lab", "--skip-unpooled", "--rename-duplicates").Require(t, 0, "Adopted 2 claims")
	type adoptee struct{ Status, Pool, Name string }
	require.Equal(t, "the result", require.JSON[[]adoptee](t, result.Stdout), []adoptee{{"adopted", "lab", "w"}, {"adopted", "lab", "w@10.1.0.10"}, {"skipped", "", "v"}})
}

func TestAKilledAdoptionIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	const rows = 400
	s, sheet := site.New(t).Pool("a", "10.0.0.0/24").Pool("b", "10.1.0.0/24"), "ip,name\n"
	for i := range rows {
		// Every fourth row has no name to be found by.
		sheet += fmt.Sprintf("10.%d.0.%d,%s\n", i%2, 1+i/2, strings.Repeat(fmt.Sprint("n", i), min(i%4, 1)))
	}
	args := []string{"adopt", site.Saved(t, "hosts.csv", sheet), "--owner", "x", "--yes"}
	var writes atomic.Int32
	stalled := make(chan struct{})
	killed := s.Via(func(r testenv.Request) testenv.Action {
		if r.Transaction().HeadSwap() == nil {
			return testenv.Pass()
		}
		switch n := writes.Add(1); {
		case n < 5:
			return testenv.Pass()
		case n == 5:
			return testenv.Action{Delivered: func(int) { close(stalled) }, HoldReply: make(chan struct{})}
		}
		return testenv.Answer(503, "away")
	}).Start(args...)
	site.Await(t, killed, stalled)
	require.NoError(t, killed.Signal(syscall.SIGKILL))
	site.Finish(killed)
	if done := len(recordsOf(s)); done == 0 || done == rows {
		t.Fatalf("the killed run adopted %d of %d rows", done, rows)
	}
	// Two at once, and one of them loses an answer.
	s.OnFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
	for _, run := range []*testenv.Process{s.Start(args...), s.Start(args...)} {
		site.Finish(run).Require(t, 0, "Adopted")
	}
	require.Equal(t, "claims", len(recordsOf(s)), rows)
	s.OK("check")
}

func TestAdoptYieldsToWhatIsClaimedMeanwhile(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, address, want string }{{"other", "10.0.0.2", "has just been given to"}, {"db", "10.0.0.3", "has just got another node claim"}} {
		s := site.New(t).Pool("lan", "10.0.0.0/24")
		run := s.StallAt(func(r testenv.Request) bool { return r.Transaction().HeadSwap() != nil }, "adopt", site.Saved(t, "hosts.csv", "ip,name\n10.0.0.2,db\n"), "--owner", "a", "--yes")
		s.ClaimNode("a", test.name, "--address", test.address)
		run.Resume()
		site.Finish(run.Process).Require(t, 1, test.want)
		require.Equal(t, "holdings", s.Holdings(), map[string]string{test.name: test.address})
	}
}

func TestTheCommandTakesAnAdoptedClaimOver(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.Pool("first", "10.9.0.0/24").Pool("lan", "10.0.0.0/24,fd00::/64", quotaForEach("a", 1))
		const sheet = "ip,name,kind\n10.0.0.7,db,\nfd00::7,db,\n10.0.0.8,api,vip\n10.0.0.9,api,node\n10.0.0.20,lb,vip_set\n10.0.0.21,lb,vip_set\n10.0.0.64/28,pods,\n"
		adopt(s, sheet, "--owner", "a", "--yes").Require(t, 0, "Adopted 5 claims")
		before := recordsOf(s)
		for _, misfit := range []string{
			"node --name db --address 10.0.0.99", "node --name db --family ipv4", "node --name db --pool first", "node --name db --within 10.0.0.100-110",
			"vip --name db --pool lan", "vip --name db", "vip_set --name lb --size 1", "prefix --name pods --prefix-length 27",
		} {
			s.Exits(1, "cannot be taken over", strings.Fields("claim --owner a "+misfit)...)
		}
		for range 2 {
			for _, test := range [][2]string{
				{"node --name db", "10.0.0.7 fd00::7"}, {"vip --name api --pool lan --address 10.0.0.8", "10.0.0.8"},
				{"vip_set --name lb --size 2 --contiguous", "10.0.0.20 10.0.0.21"}, {"prefix --name pods --prefix-length 28", "10.0.0.64/28"},
			} {
				require.Equal(t, test[0], strings.Fields(s.OK(strings.Fields("claim --owner a "+test[0])...)), strings.Fields(test[1]))
			}
		}
		require.Equal(t, "claims", recordsOf(s), before)
		require.Equal(t, "claims that are still adopted", len(s.Claims(model.Filter{MadeBy: model.MadeByAdoption})), 1)
		adopt(s, sheet, "--owner", "a", "--yes").Require(t, 0, "Adopted 0 claims; 5 already recorded")
		s.OK("check")
	})
}

func TestTransferHandsOverWhatNoStateHolds(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.0/24", quotaForEach("small", 2)).Pool("other", "10.1.0.0/24").Fill("lan", "a", 1)
		leased, retained := s.ClaimNode("a", "leased", "--ttl", "1h"), s.ClaimNode("a", "retained", "--retain", "1d")
		s.OK("release", "--owner", "a", "--name", "retained")
		adopt(s, "ip,name\n10.0.0.77,adopted\n", "--owner", "a", "--yes").Require(t, 0, "Adopted 1 claim")
		s.ClaimNode("clash", "leased", "--pool", "other")
		before, lease := recordsOf(s), s.Claims(model.Filter{Owner: "a", Name: "leased"})[0]

		s.Exits(0, "Would hand 3 claims over", "transfer", "--owner", "a", "--to", "b")
		s.Exits(1, `same name: node "leased"`, "transfer", "--owner", "a", "--to", "clash", "--yes")
		s.Exits(3, "quota", "transfer", "--owner", "a", "--to", "small", "--yes")
		s.Exits(2, "same as the old", "transfer", "--owner", "a", "--to", "a", "--yes")
		require.Equal(t, "claims after the refusals", recordsOf(s), before)

		s.Advance(time.Minute)
		s.Exits(0, "Left 1 claim", "transfer", "--owner", "a", "--to", "b", "--yes")
		require.Equal(t, "what the old owner keeps", site.Names(s.List("--owner", "a")), []string{"n0"})
		handed := s.Claims(model.Filter{Owner: "b", Name: "leased"})[0]
		require.Equal(t, "id and lease", fmt.Sprint(handed.ID, handed.ExpiresAt), fmt.Sprint(lease.ID, lease.ExpiresAt))
		for name, address := range map[string]string{"leased": leased, "retained": retained, "adopted": "10.0.0.77"} {
			require.Equal(t, name, s.ClaimNode("b", name), address)
		}
		s.OK("check")
	})
}

func TestTransferChecksAgainAsItWrites(t *testing.T) {
	t.Parallel()
	for name, code := range map[string]int{"db": 1, "web": 3} {
		s := site.New(t).Pool("lan", "10.0.0.0/24", quotaForEach("b", 1))
		s.ClaimNode("a", "db")
		run := s.StallAt(func(r testenv.Request) bool { return r.Transaction().HeadSwap() != nil }, "transfer", "--owner", "a", "--to", "b", "--yes")
		s.ClaimNode("b", name)
		run.Resume()
		site.Finish(run.Process).Require(t, code, "failed on 1")
		require.Equal(t, "what the old owner keeps", site.Names(s.List("--owner", "a")), []string{"db"})
	}
}
