package cli

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) whoisCommand() *cobra.Command {
	var (
		address netip.Addr
		at      time.Time
	)
	cmd := &cobra.Command{
		Use:   "whois ADDRESS",
		Short: "Show who holds an address, or who did",
		Long: `Show who holds an address: its claim in each address space, and then the prefixes
around it. Where nobody does, a note says whether it is free, resting, cooling, a
gateway, excluded or in no pool, and the exit code is 0.

With --at it asks the history, and fails for a time that the history does not cover.`,
		Example: `  ipam whois 10.20.0.57
  ipam whois 10.20.0.57 --at 2027-01-05T14:30
  ipam whois fd00:20::a --at 3d --json`,
		Args: oneArgument(addressValue(&address)),
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			if at.IsZero() {
				return a.whois(ctx, service, address)
			}
			return a.whoisAt(ctx, service, address, at)
		}),
	}
	cmd.Flags().Var(moment(&at), "at", "who held it then: a date, a date and time, or how long ago, such as 3d")
	return cmd
}

func (a *app) whois(ctx context.Context, service *ipam.Service, address netip.Addr) error {
	claims, err := service.Whois(ctx, address)
	if a.tolerate(err) != nil {
		return err
	}
	if a.json {
		err = a.printClaims(claims, service.Now())
	} else {
		printEach(a, claims, func(c *model.Claim) { a.printHolder(c, service.Now()) })
		err = nil
	}
	if err != nil || (len(claims) > 0 && claims[0].Kind != model.KindPrefix) {
		return err
	}
	if len(claims) == 0 {
		a.notef("No claim holds %s in %s.", address, service.Store())
	}
	standings, err := service.Standings(ctx, address)
	if err == nil && len(standings) == 0 {
		standings = []model.Standing{{}}
	}
	for _, s := range standings {
		if s.State != model.StateHeld {
			a.notef("%s", report.DescribeStanding(address, s, service.Now()))
		}
	}
	return a.tolerate(err)
}

func (a *app) whoisAt(ctx context.Context, service *ipam.Service, address netip.Addr, at time.Time) error {
	holders, err := service.WhoisAt(ctx, address, at)
	if a.tolerate(err) != nil {
		return err
	}
	if len(holders) == 0 && err == nil {
		a.notef("No claim held %s at %s.", address, at.Format(timeWithZone))
	}
	if a.json {
		return a.printEvents(holders)
	}
	printEach(a, holders, func(e *model.Event) {
		since := "before the history"
		if !e.At.IsZero() {
			since = fmt.Sprintf("%s (%s by %s, via %s)", e.At.In(at.Location()).Format(timeWithZone), e.Action, e.Actor, e.Via)
		}
		a.printFields(
			field("At", at.Format(timeWithZone)), field("Addresses", strings.Join(report.NewEvent(e).Addresses, ", ")), field("Owner", e.Owner),
			field("Name", e.Name), field("Group", e.Group), field("Kind", string(e.Kind)), field("Pool", e.Pool), field("Since", since), field("ID", e.Claim.String()),
		)
	})
	return nil
}

const timeWithZone = "Mon 2006-01-02 15:04:05 -07:00"

func (a *app) printHolder(c *model.Claim, now time.Time) {
	if c.Owner == "" {
		fmt.Fprintf(a.out, "Held by %s.\n", c.Describe())
		return
	}
	since := func(t time.Time) string {
		return fmt.Sprintf("%s (%s ago)", report.Timestamp(t), report.Roughly(now.Sub(t)))
	}
	a.printFields(
		field("Addresses", strings.Join(c.Addresses(), ", ")), field("Owner", c.Owner), field("Name", c.Name), field("Group", c.Group),
		field("Kind", string(c.Kind)), field("Pool", c.ID.Pool()), field("Child pools", strings.Join(c.Children, ", ")), field("Labels", c.Labels.String()),
		[]cell{heading("Status"), statusCell(c, now)},
		field("Made by", string(c.MadeBy)), field("Created", since(c.CreatedAt)), field("Touched", since(c.TouchedAt)), field("ID", c.ID.String()),
	)
}
