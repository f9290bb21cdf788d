package mirror

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func describe(s *site.Site, snapshot *Snapshot) (lines []string) {
	for _, p := range snapshot.Pools {
		lines = append(lines, fmt.Sprint(p.Name, p.Mark, p.Used, p.Recovery != nil))
	}
	for c := range snapshot.Claims(s.Core.Now()) {
		lines = append(lines, fmt.Sprint(c.ID, c.Blocks, c.Revision))
	}
	// Events of one second have no order between pools.
	events := slices.Clone(snapshot.Events)
	slices.SortStableFunc(events, func(a, b *model.Event) int { return strings.Compare(a.Pool, b.Pool) })
	for _, e := range events {
		lines = append(lines, fmt.Sprint(e.Pool, e.Revision, e.Action, e.Claim))
	}
	return lines
}

func TestRefreshingEqualsReadingAfresh(t *testing.T) {
	s := site.OnFile(t)
	m, ctx, dice := &Mirror{Service: s.Open(), Events: 10_000, Counts: true}, t.Context(), rand.New(rand.NewPCG(1, 1))
	snapshot := m.Read(ctx)
	for step := range 150 {
		n := dice.IntN(3)
		name := fmt.Sprint("p", n)
		switch pool, err := s.Core.Pool(ctx, name); {
		case err != nil:
			s.Pool(name, fmt.Sprintf("10.%d.0.0/24", n))
		case dice.IntN(10) == 0:
			s.ReleaseByHand(model.Filter{Pool: name})
			require.NoError(t, s.Core.DeletePool(ctx, name, pool.UID))
		case dice.IntN(20) == 0:
			require.NoError(t, s.Core.StartRecovery(ctx))
			require.Must(s.Core.FinishRecovery(ctx))
		case dice.IntN(4) == 0:
			s.ReleaseByHand(model.Filter{Pool: name, Name: fmt.Sprint(dice.IntN(5))})
		default:
			require.Must(s.Core.ClaimByName(ctx, model.Request{Pool: name, Spec: model.Spec{Kind: model.KindNode, Owner: name, Name: fmt.Sprint(dice.IntN(5))}}))
		}
		if dice.IntN(3) == 0 {
			snapshot = m.refresh(ctx, snapshot)
			require.NoError(t, snapshot.CheckWhole())
			require.Equal(t, fmt.Sprint("the snapshot after step ", step), describe(s, snapshot), describe(s, m.Read(ctx)))
		}
	}
}

func TestOnlyThePoolThatMovedIsReadAgain(t *testing.T) {
	s := site.New(t).Pool("busy", "10.0.0.0/24").Pool("quiet", "10.1.0.0/24").Fill("quiet", "o", 3)
	m := &Mirror{Service: s.Open(), Events: 4}
	before := m.Read(t.Context())
	s.Fill("busy", "o", 2)
	var (
		mu   sync.Mutex
		read string
	)
	s.SetHook(func(r testenv.Request) testenv.Action {
		mu.Lock()
		defer mu.Unlock()
		read += r.Path + string(r.Body)
		return testenv.Pass()
	})
	after := m.refresh(t.Context(), before)
	mu.Lock()
	defer mu.Unlock()
	require.Text(t, read, "busy/claims/", "busy/history/")
	if strings.Contains(read, "quiet/claims/") || strings.Contains(read, "quiet/history/") {
		t.Error(read)
	}
	claims, _ := after.InUse(s.Core.Now())
	require.Equal(t, "claims, events and truncation", fmt.Sprint(len(claims), len(after.Events), after.Truncated), "5 4 true")
}

func TestAPoolThatVanishesKeepsItsClaims(t *testing.T) {
	s := site.OnFile(t).Pool("old", "10.0.0.0/24").Fill("old", "o", 1)
	backup := require.Must(os.ReadFile(s.File))
	s.Pool("young", "10.1.0.0/24").Fill("young", "o", 2)
	m := &Mirror{Service: s.Open()}
	before := m.Read(t.Context())
	require.NoError(t, os.WriteFile(s.File, backup, 0o600))
	after := m.refresh(t.Context(), before)
	claims, _ := after.InUse(s.Core.Now())
	require.Equal(t, "claims in use", len(claims), 3)
	require.Error(t, after.Unreadable["young"], "no record of its deletion")
}
