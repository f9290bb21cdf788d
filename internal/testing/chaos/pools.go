package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// The pools are tight, so that addresses change hands often, and large enough to have pages.
const (
	// poolEast is tried first and is often full, so claims go on to poolWest.
	poolEast = "east"
	poolWest = "west"
	// poolCI has only leases, and reclaims those that have expired.
	poolCI = "ci"
	// poolCapped has quotas, which bind long before it is full.
	poolCapped            = "capped"
	quotaEach, quotaTotal = 3, 40
	// childPrefix starts the name of a pool that a worker has made in its own prefix.
	childPrefix = "child-"
)

// contested is offered by whichever pool an edit last won it for.
var contested = ranges("10.0.3.1-10.0.3.2")

func ranges(texts ...string) addrs.Ranges {
	parsed, err := addrs.ParseRanges(texts...)
	if err != nil {
		panic(err)
	}
	return parsed
}

func createPools(ctx context.Context, service *ipam.Service) ([]model.Definition, error) {
	definitions := []model.Definition{
		{Name: poolEast, Roles: model.Kinds, Ranges: ranges("10.0.0.0/24", "fd00::/122")},
		{Name: poolWest, Roles: model.Kinds, Ranges: ranges("10.0.4.0/23", "fd00:1::/121"), Priority: 1, ReuseDelay: model.Duration(time.Second)},
		{Name: poolCI, Ranges: ranges("10.0.2.0/26"), ReclaimExpired: true},
		{Name: poolCapped, Ranges: ranges("10.0.6.0/25"), Quotas: []model.Quota{
			{Owners: "worker-*", Each: new(addrs.CountOf(quotaEach)), Total: new(addrs.CountOf(quotaTotal))},
		}},
	}
	for i, definition := range definitions {
		pool, err := service.CreatePool(ctx, definition)
		if err != nil {
			return nil, err
		}
		definitions[i] = pool.Definition
	}
	return definitions, nil
}

// editPool takes or gives up the contested range, and now and then freezes the pool for a moment.
func (w *worker) editPool() {
	pool := w.run.pools[w.dice.IntN(len(w.run.pools))]
	pool.Description = fmt.Sprint(w.owner, w.dice.Int())
	if w.chance(50) {
		pool.Ranges = slices.Concat(pool.Ranges, contested)
	}
	if pool.Frozen = w.chance(10); pool.Frozen {
		w.ask(call{Verb: verbUpdatePool, Pool: pool})
		pool.Frozen = false
	}
	w.ask(call{Verb: verbUpdatePool, Pool: pool})
}

func childOf(prefix *holding) model.Definition {
	return model.Definition{
		Name: childPrefix + prefix.Name, Parent: prefix.ID,
		Ranges: addrs.Ranges{{Range: netipx.RangeOfPrefix(prefix.Blocks[0])}},
	}
}

func isChild(pool string) bool { return strings.HasPrefix(pool, childPrefix) }

// delegate makes a pool in a prefix, and claims from it.
func (w *worker) delegate(prefix *holding) {
	child := childOf(prefix)
	if w.ask(call{Verb: verbCreatePool, Pool: child}).Code == "" {
		w.claim(model.Request{Spec: model.Spec{Kind: model.KindNode}, Pool: child.Name})
	}
}
