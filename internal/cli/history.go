package cli

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) historyCommand() *cobra.Command {
	var (
		filter model.HistoryFilter
		asCSV  bool
	)
	cmd := &cobra.Command{
		Use:   "history [ADDRESS]",
		Short: "Show who got and gave up what, oldest first",
		Long: `Show every change of who holds what, and of the pools, oldest first. Renewals are
not recorded. BY is what the writer said: its IPAM_ACTOR, or else user@host.`,
		Example: `  ipam history 10.20.0.57
  ipam history --owner prod-eu --since 7d
  ipam history --pool lan --since 2027-01-01 --csv > lan.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return oneArgument(addressValue(&filter.Address))(cmd, args)
		},
		PreRunE: a.insteadOfJSON("csv", &asCSV),
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			_, stop := a.progress("Reading the history", 0)
			history, err := service.History(ctx, filter)
			if stop(); a.tolerate(err) != nil {
				return err
			}
			if asCSV {
				err = a.printEventsCSV(history.Events)
			} else {
				err = a.printEvents(history.Events)
			}
			if len(history.Events) == 0 {
				a.notef("No such changes are recorded in %s.", service.Store())
			}
			if len(history.Events) == 0 || !filter.Since.IsZero() {
				a.noteHistoryStart(history, filter.Since)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&filter.Owner, "OWNER"), "owner", "only this owner's claims")
	flags.Var(text(&filter.Name, "NAME"), "name", "only claims of this name")
	a.poolFlag(cmd, &filter.Pool, "only this pool, which may have been deleted")
	flags.Var(moment(&filter.Since), "since", "only from then on: a date, a date and time, or how long ago, such as 3d")
	flags.Var(number(&filter.Limit, math.MaxInt32), "limit", "only so many of the newest")
	flags.BoolVar(&asCSV, "csv", false, "print CSV")
	return cmd
}

// noteHistoryStart keeps a history that was pruned, or begun late, from passing for a quiet time.
func (a *app) noteHistoryStart(history model.History, since time.Time) {
	var late []string
	for _, pool := range slices.Sorted(maps.Keys(history.Since)) {
		if start := history.Since[pool]; start.After(since) {
			late = append(late, pool+" ("+report.Timestamp(start)+")")
		}
	}
	if len(late) > 0 {
		a.notef("The history begins only at these times: %s.", model.JoinFew(late, ", "))
	}
}

func (a *app) printEvents(events []model.Event) error {
	if a.json {
		return printJSONArray(a, events, report.NewEvent)
	}
	printRows(a, []string{"TIME", "ACTION", "ADDRESSES", "NAME", "OWNER", "POOL", "VIA", "BY"}, events, func(e *model.Event) []cell {
		return []cell{
			{text: report.Timestamp(e.At)}, {text: string(e.Action)}, {text: cmp.Or(strings.Join(report.NewEvent(e).Addresses, ","), "-")},
			{text: cmp.Or(e.Name, "-")}, {text: cmp.Or(e.Owner, "-")}, {text: e.Pool}, {text: string(e.Via)}, {text: e.Actor, style: faint},
		}
	})
	return nil
}

func (a *app) printEventsCSV(events []model.Event) error {
	return printCSV(a, []string{"at", "action", "pool", "claim", "kind", "owner", "name", "group", "addresses", "via", "actor"}, events, func(e *model.Event) []string {
		shape := report.NewEvent(e)
		return []string{
			report.Timestamp(e.At), string(e.Action), e.Pool, textOf(shape.Claim), string(e.Kind), e.Owner, e.Name, e.Group,
			strings.Join(shape.Addresses, " "), string(e.Via), e.Actor,
		}
	})
}

func addressValue(into *netip.Addr) *value { return parsed(into, "ADDRESS", model.ParseLooseAddress) }

func moment(into *time.Time) *value {
	return parsed(into, "TIME", func(text string) (time.Time, error) { return inputs.ParseTime(text, time.Now()) })
}
