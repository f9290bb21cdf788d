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

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// judge checks the history against the model, and the store against both.
func (r *run) judge(ctx context.Context, direct *ipam.Service, binary string) error {
	h, started := r.history, time.Now()
	if claims, err := direct.List(ctx, model.Filter{}); err != nil {
		h.violate("the claims cannot be listed: %v", err)
	} else {
		r.report.ClaimsLeft, r.report.Orphans = len(claims), h.closeWith(claims)
	}
	r.report.Impossible = h.impossibleAddresses()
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

// closeWith ends each address's history with its holder in the store. It counts the claims
// that no worker knows of, by the code that excuses them.
func (h *history) closeWith(claims []model.Claim) (orphans map[string]int) {
	orphans = map[string]int{}
	holders, names := map[place]model.ID{}, map[string]bool{}
	for _, claim := range claims {
		for _, at := range placesOf(claim.ID, claim.Blocks) {
			if other, taken := holders[at]; taken {
				h.violate("duplicate: %s is stored in claims %s and %s", at.address, other, claim.ID)
			}
			holders[at] = claim.ID
		}
		switch excuse := h.doubted[claim.Name]; {
		case names[claim.Name]:
			h.violate("leak: one call made %s and another claim", claim.Describe())
		case h.known[claim.Name]:
		case excuse != "":
			orphans[excuse.Error()]++
		default:
			h.violate("leak: no client knows of %s", claim.Describe())
		}
		names[claim.Name] = true
	}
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
