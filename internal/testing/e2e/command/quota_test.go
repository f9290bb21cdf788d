package command_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Four processes at a time for one owner contend for its ten, and twelve other owners for the rest of the hundred.
func TestSixteenProcessesRaceAgainstAQuota(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24", func(d *model.Definition) {
		d.Quotas = []model.Quota{{Owners: "ci-*", Each: new(addrs.CountOf(10)), Total: new(addrs.CountOf(100))}}
	})
	var racers errgroup.Group
	granted := make([]int, 16)
	for racer := range granted {
		owner := fmt.Sprint("ci-", max(racer, 3))
		racers.Go(func() error {
			for ; ; granted[racer]++ {
				process, err := testenv.StartProcess(s.Command("claim", "node", "--owner", owner, "--name", fmt.Sprint(racer, "-", granted[racer])))
				if err != nil {
					return err
				}
				switch r := site.Finish(process); r.Code {
				case 0:
				case 3:
					return nil
				default:
					return fmt.Errorf("%s: %+v", owner, r)
				}
			}
		})
	}
	require.NoError(t, racers.Wait())

	told, stored, total := map[string]int{}, map[string]int{}, 0
	for racer, count := range granted {
		if total += count; count > 0 {
			told[fmt.Sprint("ci-", max(racer, 3))] += count
		}
	}
	for _, c := range s.List() {
		stored[c.Owner]++
	}
	require.Equal(t, "claims granted", total, 100)
	require.Equal(t, "claims by owner", stored, told)
	if most := slices.Max(slices.Collect(maps.Values(stored))); most > 10 {
		t.Errorf("one owner holds %d: %v", most, stored)
	}
	s.Exits(3, "ci-*", "claim", "node", "--owner", "ci-late", "--name", "a")
	s.ClaimNode("prod", "a")
	s.OK("check")
}
