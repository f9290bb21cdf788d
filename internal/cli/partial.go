package cli

import (
	"maps"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const errPassedOver model.Code = "Some pools were passed over"

// tolerate lets a command go on with the pools that can be read. It returns any other error.
func (a *app) tolerate(err error) error { return a.passedOver.Merge(err) }

// reportPassedOver names those pools, and fails, so that a script does not take a part for the whole.
func (a *app) reportPassedOver() error {
	defer clear(a.passedOver)
	pools := slices.Sorted(maps.Keys(a.passedOver))
	if len(pools) == 0 {
		return nil
	}
	for _, pool := range pools[:min(len(pools), maxNotes)] {
		a.notef("Passed over pool %q, which is %s: %s", pool, report.Trouble(a.passedOver[pool]), report.Explain(a.passedOver[pool]))
	}
	return model.Errorf(errPassedOver, "The other pools were dealt with, but not %s.", model.JoinFew(pools, ", "))
}
