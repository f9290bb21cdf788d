package chaos

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// judge checks the history against the model, and the store against both.
func (r *run) judge(ctx context.Context, binary string) error {
	h, started := r.history, time.Now()
	if err := r.judgeStore(ctx); err != nil {
		h.violate("the store cannot be read: %v", err)
	}
	if r.report.Impossible = h.duplicates; r.Restores == 0 {
		r.report.Impossible = h.impossibleAddresses()
	}
	r.report.CheckTook = time.Since(started)

	check := exec.CommandContext(ctx, binary, "check")
	check.Env = testenv.Environ(r.cluster.Agents[0].Env()...)
	if output, err := check.CombinedOutput(); err != nil {
		h.violate("ipam check: %v\n%.2000s", err, output)
	}
	r.report.Operations, r.report.Verbs, r.report.Answers, r.report.Violations = h.operations, h.verbs, h.answers, h.violations

	self, err := r.cluster.Agents[0].Client().Agent().Self()
	r.report.ConsulVersion = fmt.Sprint(self["Config"]["Version"])
	return err
}

func (r *run) judgeStore(ctx context.Context) error {
	h := r.history
	claims, listErr := r.direct.List(ctx, model.Filter{})
	recorded, historyErr := r.direct.History(ctx, model.HistoryFilter{})
	if listErr != nil {
		return listErr
	}
	claims = slices.DeleteFunc(claims, func(c model.Claim) bool { return c.IsRetained() })
	r.report.ClaimsLeft, r.report.Orphans = len(claims), h.closeWith(claims)
	if historyErr != nil {
		return historyErr
	}
	h.requireReplay(recorded.Events, claims)
	r.report.Events = len(recorded.Events)
	for _, e := range recorded.Events {
		if e.Action != model.EventRecoveryStarted {
			continue
		}
		if r.report.Recoveries++; r.Restores == 0 {
			h.violate("false alarm: pool %s began a recovery at %s", e.Pool, e.At)
		}
	}
	return nil
}

// closeWith ends each address's history with its holder in the store. It counts the claims
// that no worker knows of, by the code that excuses them.
func (h *history) closeWith(claims []model.Claim) (orphans map[string]int) {
	orphans = map[string]int{}
	holders, names := map[place]model.ID{}, map[string]model.ID{}
	for _, claim := range claims {
		for _, at := range placesOf(claim.ID, claim.Blocks) {
			if other, taken := holders[at]; taken {
				h.violate("duplicate: %s is stored in claims %s and %s", at.address, other, claim.ID)
			}
			holders[at] = claim.ID
		}
		name := cmp.Or(claim.Group, claim.Name)
		switch excuse := h.doubted[name]; {
		case names[name] == claim.ID:
		case !names[name].IsZero():
			h.violate("leak: one call made %s and another claim", claim.Describe())
		case h.known[name]:
		case excuse != "":
			orphans[excuse.Error()]++
		default:
			h.violate("leak: no client knows of %s", claim.Describe())
		}
		names[name] = claim.ID
	}
	h.requireMachinesRecorded(holders)
	end := h.now()
	for at, events := range h.events {
		h.events[at] = append(events, event{span: span{end, end}, effect: left, claim: tenure{id: holders[at], expires: never}})
	}
	return orphans
}

// impossibleAddresses describes each address that had two holders, or lost one.
func (h *history) impossibleAddresses() (descriptions []string) {
	const around = 5
	for at, events := range h.events {
		slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.begun, b.begun) })
		verdict, stuckAt := checkAddress(events)
		if verdict == porcupine.Ok {
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "the history of %s is %s:", at.address, strings.ToLower(string(verdict)))
		for _, e := range events[max(stuckAt-around, 0):min(stuckAt+around, len(events))] {
			fmt.Fprintf(&text, "\n  %s", e)
		}
		descriptions = append(descriptions, text.String())
	}
	slices.Sort(descriptions)
	return descriptions
}
