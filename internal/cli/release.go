package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const errStillHeld model.Code = "Not all was released"

func (a *app) releaseCommand() *cobra.Command {
	var (
		ids    []model.ID
		filter model.Filter
		yes    bool
	)
	cmd := &cobra.Command{
		Use:   "release {ID... | --owner OWNER [--name NAME] | --owners PATTERN}",
		Short: "Free claims, with no Terraform state needed",
		Long: `Free claims, with no Terraform state needed. A claim that is already gone is no error.

With --owner and --name it frees what ipam claim made, and names the rest. Otherwise,
unless given ids, it only shows what it would free until given --yes. Empty child
pools of the prefixes are deleted first.

An address that is taken from Terraform or the controller is picked last for 30 days,
since its machine may still run.`,
		Example: `  ipam release lan:k3j4h5g6f7d2s3a4
  ipam release --owner prod-eu --name worker-7
  ipam release --owners 'pr-*' --yes`,
		Args: func(_ *cobra.Command, args []string) error {
			switch byOwner := filter.Owner != "" || filter.Owners != ""; {
			case len(args) == 0 && !byOwner:
				return errors.New("say what to release: claim ids, --owner or --owners")
			case len(args) > 0 && (byOwner || filter.Name != "" || filter.Pool != "" || filter.Kind != ""):
				return errors.New("give claim ids, or --owner and its filters, not both")
			}
			for _, arg := range slices.Compact(slices.Sorted(slices.Values(args))) {
				id, err := model.ParseID(arg)
				if err != nil {
					return model.Errorf(model.ErrInvalid, "%s\n`ipam whois ADDRESS` shows the id that holds an address.", report.Explain(err))
				}
				ids = append(ids, id)
			}
			return nil
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) (err error) {
			var claims []model.Claim
			byName := filter.Owner != "" && filter.Name != ""
			switch {
			case len(ids) > 0:
				claims, err = a.getEach(ctx, service, ids)
			case byName:
				claims, err = a.getNamed(ctx, service, filter, yes)
			default:
				if claims, err = a.read(ctx, service.Records, filter); err == nil && len(claims) == 0 {
					a.noteNoClaims(service, filter)
				}
			}
			if err != nil {
				return err
			}
			if len(ids) == 0 && !byName && !yes {
				return a.preview(service, claims)
			}
			spared, err := a.free(ctx, service, service.FreeWithChildren, claims)
			if i := slices.IndexFunc(claims, func(c model.Claim) bool { return c.MadeBy == model.MadeByCommand && c.Retain != 0 && !c.IsRetained() }); i >= 0 && err == nil && spared == 0 {
				a.notef("What was claimed with --retain, such as %q, waits for its name. Releasing it again, by id or with --yes, frees it.", claims[i].Name)
			}
			if err == nil && spared > 0 {
				return model.Errorf(errStillHeld, "Still held, for the reasons above: %s.", report.Plural(spared, "claim"))
			}
			return err
		}),
	}
	cmd.Flags().SortFlags = false
	ownerFlags(cmd, &filter, "free this owner's claims")
	cmd.Flags().Var(text(&filter.Name, "NAME"), "name", "only claims of this name")
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	kindFlag(cmd, &filter.Kind)
	cmd.Flags().BoolVar(&yes, "yes", false, "free all that match, also those that the command did not make")
	return cmd
}

func (a *app) noteNoClaims(service *ipam.Service, filter model.Filter) {
	a.notef("Owner %q has no such claims in %s.", cmp.Or(filter.Owner, string(filter.Owners)), service.Store())
}

// getNamed returns the claims of a name that may go, and names the others. A hook's release must
// not take a namesake from Terraform, nor end a retention when it is run twice.
func (a *app) getNamed(ctx context.Context, service *ipam.Service, filter model.Filter, yes bool) ([]model.Claim, error) {
	claims, err := a.read(ctx, service.Records, filter)
	if err == nil && len(claims) == 0 {
		claims, err = a.read(ctx, service.List, filter)
	}
	if err == nil && len(claims) == 0 {
		a.noteNoClaims(service, filter)
	}
	return slices.DeleteFunc(claims, func(c model.Claim) bool {
		switch {
		case c.Group != "":
			a.notef("Left the %s: it goes when it is taken out of the group's nodes.", c.Describe())
		case isControllers(c):
			a.notef("Left the %s: it goes with its Kubernetes object, or by its id.", c.Describe())
		case !yes && (c.MadeBy != model.MadeByCommand || c.IsRetained()):
			a.notef("Left the %s, made by %s. Add --yes to free it too.", c.Describe(), c.MadeBy)
		default:
			return false
		}
		return true
	}), err
}

// getEach returns the claims that still exist, and names the others.
func (a *app) getEach(ctx context.Context, service *ipam.Service, ids []model.ID) ([]model.Claim, error) {
	claims := make([]model.Claim, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, id := range ids {
		group.Go(func() error {
			grant, err := service.Get(ctx, id)
			if claims[i] = grant.Claim; errors.Is(err, model.ErrClaimNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, id := range ids {
		if claims[i].ID.IsZero() {
			a.notef("There is no claim %s: it is already gone, or the id is wrong.", id)
		}
	}
	return slices.DeleteFunc(claims, func(c model.Claim) bool { return c.ID.IsZero() }), nil
}
