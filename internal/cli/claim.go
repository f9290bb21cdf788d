package cli

import (
	"context"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) claimCommand() *cobra.Command {
	var (
		request model.Request
		restore []string
		asEnv   bool
	)
	cmd := &cobra.Command{
		Use:   "claim KIND --owner OWNER --name NAME",
		Short: "Claim addresses for a script or an autoscaler",
		Long: `Claim addresses and print them, one a line. KIND is node, vip, vip_set or prefix.

The same owner, kind and name again renews that claim and prints the same addresses,
so a retry is safe. Its labels, --ttl and --retain are updated; any other difference
from the first request fails.`,
		Example: `  ipam claim node --owner prod-eu --name worker-7
  ipam claim vip --owner pr-812 --name api --ttl 4h --json
  ipam claim prefix --owner prod-eu --name pods --prefix-length 20
  facts=$(ipam claim node --owner prod-eu --name worker-7 --env) && eval "$facts"`,
		Args:              oneArgument(parsed(&request.Kind, "KIND", model.ParseKind)),
		ValidArgsFunction: completeKinds,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			for _, entry := range restore {
				block, err := parseBlock(request.Kind, entry)
				if err != nil {
					return fmt.Errorf("invalid --restore: %s", report.Explain(err))
				}
				request.Restore = append(request.Restore, block)
			}
			return a.insteadOfJSON("env", &asEnv)(cmd, args)
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			grant, err := service.ClaimByName(ctx, request)
			if grant.Warning != "" {
				a.notef("%s", grant.Warning)
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(report.NewGrant(&grant, service.Now()))
			case asEnv:
				a.printEnv(report.NewGrant(&grant, service.Now()))
			default:
				fmt.Fprintln(a.out, strings.Join(grant.Addresses(), "\n"))
			}
			return nil
		}),
	}
	a.requestFlags(cmd, &request)
	cmd.Flags().Var(commaList(&restore, "ADDRESSES", verbatim), "restore",
		"take back exactly these addresses after the store lost them, in a recovering or frozen pool too")
	cmd.Flags().BoolVar(&asEnv, "env", false, "print the claim and its subnet as IPAM_* variables for a shell")
	cmd.MarkFlagsMutuallyExclusive("address", "cidr", "restore")
	cmd.MarkFlagsMutuallyExclusive("size", "restore")
	cmd.MarkFlagsMutuallyExclusive("family", "restore")
	return cmd
}

func (a *app) requestFlags(cmd *cobra.Command, r *model.Request) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&r.Owner, "OWNER"), "owner", "who holds the claim, as a rule a cluster (required)")
	flags.Var(text(&r.Name, "NAME"), "name", "what it is for, such as the machine's name (required)")
	flags.Var(period(&r.TTL), "ttl", "a lease, such as 4h or 7d; default none")
	flags.Var(parsed(&r.Retain, "DURATION", model.ParseDuration), "retain", "after its release, keep the addresses for the same name this long; default not")
	flags.Var(labels(&r.Labels), "label", "a label of the claim; repeat it for more")
	a.poolFlag(cmd, &r.Pool, "the pool; by default it is chosen")
	flags.Var(labels(&r.Selector), "pool-selector", "a label that the pool must have; repeat it for more")
	flags.Var(text(&r.Namespace, "NAME"), "namespace", "use this namespace's pools, if it has any")
	flags.Var(ranges(&r.Within), "within", "pick only inside these ranges")
	flags.Var(commaList(&r.Families, "FAMILIES", addrs.ParseFamily), "family", "ipv4 or ipv6; for a node or vip also both, in order: ipv4,ipv6")
	flags.Var(parsed(&r.Asked, "ADDRESS", func(text string) (netip.Prefix, error) { return parseBlock(model.KindNode, text) }),
		"address", "node, vip: ask for this address")
	flags.Var(number(&r.Port, math.MaxUint16), "port", "vip: the port of its endpoint; default 6443")
	flags.Var(number(&r.Size, model.MaxEntries), "size", "vip_set: how many addresses; default 3")
	flags.BoolVar(&r.Contiguous, "contiguous", false, "vip_set: addresses in a row")
	flags.Var(number(&r.PrefixLength, addrs.IPv6.Bits()), "prefix-length", "prefix: its length in bits")
	flags.Var(parsed(&r.Asked, "CIDR", addrs.ParsePrefix), "cidr", "prefix: ask for this one")
	requireFlags(cmd, "owner", "name")
	complete(cmd, "family", cobra.FixedCompletions([]cobra.Completion{"ipv4", "ipv6", "ipv4,ipv6", "ipv6,ipv4"}, cobra.ShellCompDirectiveNoFileComp))
}

func parseBlock(kind model.Kind, text string) (netip.Prefix, error) {
	if kind == model.KindPrefix {
		return addrs.ParsePrefix(text)
	}
	address, err := addrs.ParseAddr(text)
	return addrs.Host(address), err
}

// number starts at 1, since the core reads 0 as "not given".
func number[T int | uint16](into *T, most int) *value {
	return parsed(into, "N", func(text string) (T, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 1 || n > most {
			return 0, fmt.Errorf("give a whole number from 1 to %d", most)
		}
		return T(n), nil
	})
}
