package report

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/model"
)

// Tone is how much something needs a look. Each face has its own colours for it.
type Tone string

// The tones.
const (
	Fine Tone = ""
	Warn Tone = "warn"
	Bad  Tone = "bad"
)

// UsageTone warns from four fifths on.
func UsageTone(u model.Usage) Tone {
	switch {
	case u.Free.IsZero():
		return Bad
	case Scaled(u.Used.Add(u.Cooling), u.Total, 100) >= 80:
		return Warn
	}
	return Fine
}

// Tone also warns of a pool that fills within two weeks.
func (o Outlook) Tone() Tone {
	if left, fills := o.TimeToFull(); fills && 0 < left && left < 14*day {
		return Warn
	}
	return UsageTone(o.Usage)
}

// DescribeStatus words a claim's status with its time.
func DescribeStatus(c *model.Claim, now time.Time) (string, Tone) {
	switch status := c.Status(now); {
	case status == model.StatusRetained:
		return "retained for another " + Roughly(c.RetainedUntil.Sub(now)), Warn
	case status == model.StatusExpired:
		return "expired " + Roughly(now.Sub(c.ExpiresAt)) + " ago", Bad
	case status == model.StatusExpiring:
		return "expiring in " + Roughly(c.ExpiresAt.Sub(now)), Warn
	case c.MadeBy == model.MadeByRepair:
		return "held, record lost", Warn
	case !c.ExpiresAt.IsZero():
		return "held for another " + Roughly(c.ExpiresAt.Sub(now)), Fine
	}
	return "held", Fine
}

// DescribeStanding says what an address is to a pool. The zero Standing is that of an address in no pool.
func DescribeStanding(a netip.Addr, s model.Standing, now time.Time) string {
	what := map[model.State]string{
		model.StateFree:      "free in",
		model.StateHeld:      "held in",
		model.StateResting:   "free in",
		model.StateCooling:   "cooling in",
		model.StateGateway:   "a gateway of",
		model.StateDNSServer: "a DNS server of",
		model.StateExcluded:  "excluded from",
		model.StateNetwork:   "a network or broadcast address of",
	}[s.State]
	switch sentence := fmt.Sprintf("%s is %s pool %q", a, what, s.Pool); s.State {
	case "":
		return fmt.Sprintf("%s is in no pool.", a)
	case model.StateResting:
		return fmt.Sprintf("%s, but resting: for another %s it is picked only if no other fits.", sentence, Roughly(s.Until.Sub(now)))
	case model.StateCooling:
		return fmt.Sprintf("%s: it cannot be picked for another %s.", sentence, Roughly(s.Until.Sub(now)))
	default:
		return sentence + "."
	}
}

// Flags names what keeps a pool from handing out addresses.
func Flags(pool *model.Report) (flags []string) {
	if pool.Recovery != nil {
		flags = append(flags, "recovering")
	}
	if pool.Frozen {
		flags = append(flags, "frozen")
	}
	return flags
}

// Trouble says in a word or two why a pool was passed over.
func Trouble(err error) string {
	switch {
	case errors.Is(err, model.ErrBusy):
		return "closed"
	case errors.Is(err, model.ErrPoolLost):
		return "lost"
	case errors.Is(err, model.ErrNewerFormat):
		return "from a newer release"
	}
	return "damaged"
}
