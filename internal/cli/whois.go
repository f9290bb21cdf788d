package cli

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) whoisCommand() *cobra.Command {
	var address netip.Addr
	return &cobra.Command{
		Use:   "whois ADDRESS",
		Short: "Show who holds an address",
		Long: `Show who holds an address: its claim in each address space, and then the prefixes
around it. An address that nobody holds gives no output, and exit code 0.`,
		Example: `  ipam whois 10.20.0.57
  ipam whois fd00:20::a --json`,
		Args: oneArgument(parsed(&address, "ADDRESS", model.ParseLooseAddress)),
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			claims, err := service.Whois(ctx, address)
			if err != nil {
				return err
			}
			if len(claims) == 0 {
				a.notef("No claim holds %s in %s.", address, service.Store())
			}
			if a.json {
				return a.printClaims(claims, service.Now())
			}
			for i := range claims {
				if i > 0 {
					fmt.Fprintln(a.out)
				}
				a.printHolder(&claims[i], service.Now())
			}
			return nil
		}),
	}
}

func (a *app) printHolder(c *model.Claim, now time.Time) {
	if c.Owner == "" {
		fmt.Fprintf(a.out, "Held by %s.\n", c.Describe())
		return
	}
	since := func(t time.Time) string {
		return fmt.Sprintf("%s (%s ago)", report.Timestamp(t), report.Roughly(now.Sub(t)))
	}
	rows := [][]cell{
		{heading("Addresses"), {text: strings.Join(c.Addresses(), ", ")}},
		{heading("Owner"), {text: c.Owner}},
		{heading("Name"), {text: c.Name}},
		{heading("Kind"), {text: string(c.Kind)}},
		{heading("Pool"), {text: c.ID.Pool()}},
		{heading("Child pools"), {text: strings.Join(c.Children, ", ")}},
		{heading("Labels"), {text: c.Labels.String()}},
		{heading("Status"), statusCell(c, now)},
		{heading("Made by"), {text: string(c.MadeBy)}},
		{heading("Created"), {text: since(c.CreatedAt)}},
		{heading("Touched"), {text: since(c.TouchedAt)}},
		{heading("ID"), {text: c.ID.String()}},
	}
	a.printTable(nil, slices.Values(slices.DeleteFunc(rows, func(row []cell) bool { return row[1].text == "" })))
}
