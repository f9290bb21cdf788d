package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
)

func (a *app) whoisCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "whois ADDRESS",
		Short: "Show who holds an address",
		Args:  cobra.ExactArgs(1),
		RunE: a.withService(func(ctx context.Context, service *ipam.Service, args []string) error {
			address, err := ipam.ParseLooseAddress(args[0])
			if err != nil {
				return err
			}
			claims, err := service.Whois(ctx, address)
			for _, claim := range claims {
				fmt.Fprintln(a.out, claim.Describe())
			}
			return err
		}),
	}
}
