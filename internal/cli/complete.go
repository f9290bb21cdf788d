package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/model"
)

// completionTimeout keeps a shell responsive when the store is not.
const completionTimeout = 2 * time.Second

var completeKinds = cobra.FixedCompletions([]cobra.Completion{
	string(model.KindNode), string(model.KindVIP), string(model.KindVIPSet), string(model.KindPrefix),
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
	reports, _ := service.Reports(ctx, model.PoolFilter{})
	for _, pool := range reports {
		names = append(names, pool.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
