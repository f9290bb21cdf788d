package recovery_test

import (
	"errors"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

// A restored record lists addresses that its holder has given up since, and others may have by now.
func TestGrowthDoesNotTakeWhatARestoredRecordStillLists(t *testing.T) {
	t.Parallel()
	set, group := model.Spec{Kind: model.KindVIPSet, Owner: "a"}, model.Spec{Kind: model.KindNodeGroup, Owner: "a"}
	for name, c := range map[string]struct{ large, small model.Request }{
		"set":   {model.Request{Spec: set, Size: 2}, model.Request{Spec: set, Size: 1}},
		"group": {model.Request{Spec: group, Nodes: []string{"n1", "n2"}}, model.Request{Spec: group, Nodes: []string{"n1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
			large := site.Claim(t, s.Core, c.large)
			restore := copyOfTheFile(t, s)
			small := require.Must(s.Core.Update(t.Context(), large.Held(), c.small))
			restore()

			if grown, err := s.Core.Update(t.Context(), small.Held(), c.large); !errors.Is(err, model.ErrRecovering) {
				t.Fatalf("growing gives %v, %v", grown.Blocks, err)
			}
			require.Equal(t, "addresses", require.Must(s.Core.Update(t.Context(), small.Held(), c.small)).Blocks, small.Blocks)
			site.RequireClaims(t, s.Core, small.ID.String())
		})
	}
}

func TestANameThatCameBackFromThePastGivesNoAddress(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.1-2")
	reused, kept := s.ClaimNode("prod", "w1", "--ttl", "1d"), s.ClaimNode("prod", "w2")
	restore := copyOfTheFile(t, s)
	s.OK("release", "--owner", "prod", "--name", "w1")
	require.Equal(t, "the address of w3", s.ClaimNode("prod", "w3"), reused)
	restore()

	s.OK("renew", "--owner", "prod")
	s.Exits(1, "recovering", "claim", "node", "--owner", "prod", "--name", "w1")
	s.ClaimNode("prod", "w2", "--restore", kept)
	require.Equal(t, "a name that was confirmed", s.ClaimNode("prod", "w2"), kept)
}

func TestAClaimComesBackOverWhatWasRetainedForIt(t *testing.T) {
	t.Parallel()
	spec := model.Spec{Owner: "a", Name: "a", Retain: model.Duration(time.Hour)}
	for kind, nodes := range map[model.Kind][]string{model.KindVIPSet: nil, model.KindNodeGroup: {"n1", "n2"}} {
		s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
		request := model.Request{Spec: spec, Nodes: nodes}
		request.Kind = kind
		first := site.Claim(t, s.Core, request)
		require.NoError(t, s.Core.Release(t.Context(), first.Held()))
		restore := copyOfTheFile(t, s)
		second := site.Claim(t, s.Core, request)
		restore()
		s.OK("recover", "--start")

		require.Equal(t, "the status", require.Must(s.Core.Refresh(t.Context(), second.Held())).Status, model.StatusLost)
		require.Equal(t, "addresses", require.Must(s.Core.Update(t.Context(), second.Held(), request)).Blocks, first.Blocks)
		require.Equal(t, "records", len(require.Must(s.Core.Records(t.Context(), model.Filter{}))), 1)
		s.OK("check")
	}
}

func TestAClaimComesBackOverTheAdoptedOneThatItTookOver(t *testing.T) {
	t.Parallel()
	for kind, nodes := range map[model.Kind][]string{model.KindNode: nil, model.KindNodeGroup: {"db", "web"}} {
		s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
		s.OK("adopt", site.Saved(t, "hosts.csv", "ip,name\n10.0.0.7,db\n10.0.0.8,web\n"), "--owner", "a", "--yes")
		before, restore := s.Holdings(), copyOfTheFile(t, s)
		request := model.Request{Spec: model.Spec{Kind: kind, Owner: "a", Name: "db"}, Nodes: nodes}
		grant := site.Claim(t, s.Core, request)
		restore()
		s.OK("recover", "--start")

		stranger := grant.Held()
		stranger.Owner = "b"
		require.Equal(t, "the status for another owner", require.Must(s.Core.Refresh(t.Context(), stranger)).Status, model.StatusTaken)
		require.Equal(t, "the status", require.Must(s.Core.Refresh(t.Context(), grant.Held())).Status, model.StatusLost)
		require.Equal(t, "addresses", require.Must(s.Core.Update(t.Context(), grant.Held(), request)).Blocks, grant.Blocks)
		require.Equal(t, "holdings", s.Holdings(), before)
		s.OK("check")
	}
}
