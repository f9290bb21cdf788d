package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
)

// completionTimeout keeps a shell responsive when the store is not.
const completionTimeout = 2 * time.Second

var completeKinds = cobra.FixedCompletions([]cobra.Completion{
	string(ipam.KindNode), string(ipam.KindVIP), string(ipam.KindVIPSet), string(ipam.KindPrefix),
}, cobra.ShellCompDirectiveNoFileComp)

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	must(cmd.RegisterFlagCompletionFunc(flag, with))
}

// completePools offers nothing when the store cannot be read: a prompt is no place for errors.
func (a *app) completePools(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	service, err := a.store.open(io.Discard)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer service.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	reports, _ := service.Reports(ctx, ipam.PoolFilter{})
	for _, report := range reports {
		names = append(names, report.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
