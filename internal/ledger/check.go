package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// Check verifies every pool against its claims. It reads the whole store at one moment, so
// it can run under load, and it writes nothing. progress, if set, is called for each key.
func (l *Ledger) Check(ctx context.Context, progress func()) (model.Checkup, error) {
	survey, err := l.survey(ctx, string(l.keys), progress)
	if err != nil {
		return model.Checkup{}, err
	}
	c := l.keys.newCatalog(survey.shared, nil)
	checkup := model.Checkup{Pools: len(c.entries)}
	if len(survey.audits) == 0 && l.checkExists(c) != nil {
		return model.Checkup{}, l.checkExists(c)
	}
	if checkup.Problems, err = c.audit(survey.shared); err != nil {
		return model.Checkup{}, err
	}
	for _, name := range c.Names() {
		if survey.audits[name] == nil {
			survey.audits[name] = l.keys.newAudit(name)
			survey.audits[name].finish()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(survey.audits)) {
		a := survey.audits[name]
		a.checkAgainst(c, survey.audits)
		checkup.Claims += a.claims
		for _, problem := range a.problems {
			problem.Repairable = problem.Repairable && !a.unsound
			checkup.Problems = append(checkup.Problems, problem)
		}
	}
	if err := l.confirmVisible(ctx, checkup.Problems); err != nil {
		return model.Checkup{}, err
	}
	return checkup, nil
}

// confirmVisible makes sure that no key is called damaged, and no address freed by a repair,
// because ACLs hid it from the scan.
func (l *Ledger) confirmVisible(ctx context.Context, problems []model.Problem) error {
	_, err := readEach(ctx, l, problems, 1, func(q *store.Query, problem model.Problem) { q.Keys = append(q.Keys, problem.Key) })
	return err
}

// survey is a tree of the store at one moment.
type survey struct {
	audits map[string]*audit
	// shared holds the keys outside the ledgers.
	shared store.Entries
}

func (l *Ledger) survey(ctx context.Context, tree string, progress func()) (result survey, err error) {
	err = l.retry(ctx, func(ctx context.Context) error {
		result = survey{audits: map[string]*audit{}, shared: store.Entries{}}
		var current *audit
		names := map[model.Serial]model.ID{}
		finish := func() {
			if current != nil && !current.isEmpty() {
				current.finish()
				result.audits[current.pool] = current
			}
			current = nil
		}
		err := l.store.Scan(ctx, tree, func(e store.Entry) error {
			if progress != nil {
				progress()
			}
			pool, inLedger := l.keys.poolOf(e.Key)
			if !inLedger {
				result.shared[e.Key] = e
				return nil
			}
			if current == nil || current.pool != pool {
				finish()
				current = l.keys.newAudit(pool)
				current.names = names
			}
			current.add(e)
			return nil
		})
		finish()
		return err
	})
	return result, err
}

// audit checks the catalog and the definitions. A store that it cannot judge is an error.
func (c *Catalog) audit(shared store.Entries) (problems []model.Problem, err error) {
	record, err := decodeCatalogRecord(shared[c.keys.catalog()])
	if formatErr := checkFormat(shared[c.keys.format()]); formatErr != nil || errors.Is(err, model.ErrNewerFormat) {
		return nil, cmp.Or(formatErr, err)
	}
	switch {
	case err != nil:
		problems = append(problems, model.Problem{Key: c.keys.catalog(), Detail: model.DetailOf(err), Remedy: model.RemedyOf(err), Repairable: true})
	case record.Pools != len(c.entries):
		detail := fmt.Sprintf("The catalog counts %d pools, and there are %d.", record.Pools, len(c.entries))
		problems = append(problems, model.Problem{Key: c.keys.catalog(), Detail: detail, Repairable: true})
	}
	for _, name := range c.Names() {
		if err := c.entries[name].err; err != nil {
			problems = append(problems, model.Problem{Pool: name, Key: c.keys.pool(name), Detail: model.DetailOf(err), Remedy: model.RemedyOf(err)})
		}
	}
	for i, pool := range c.Pools() {
		for _, other := range c.Pools()[:i] {
			if err := c.CheckPair(pool, other); err != nil {
				problems = append(problems, model.Problem{Pool: pool.Name, Key: c.keys.pool(pool.Name), Detail: model.DetailOf(err), Remedy: model.RemedyOf(err)})
			}
		}
	}
	return problems, nil
}

// checkAgainst runs the checks that need the definitions and the other ledgers.
func (a *audit) checkAgainst(c *Catalog, audits map[string]*audit) {
	listed, isListed := c.entries[a.pool]
	if isListed && a.head.Deleted != nil {
		a.report(a.keys.head(), true, "The head is that of a deleted pool. A repair sets the pool recovering, so that its states can restore their claims.")
	}
	if !isListed && a.head.Deleted == nil {
		a.report(c.keys.pool(a.pool), false, "The definition is missing, though the ledger has %d claims.", a.claims).Remedy.Action = model.RestorePool
	}
	for _, prefix := range a.miscounted(c) {
		a.report(a.keys.claim(prefix.ID.Serial()), true, "Prefix %s lists the child pools %q, and has %q.", prefix.ID, prefix.Children, c.ChildrenOf(prefix.ID))
	}
	pool := listed.pool
	if pool == nil {
		return
	}
	for _, run := range a.runs {
		kind := model.KindNode
		if run.IsPrefix {
			kind = model.KindPrefix
		}
		if isRetained := a.serials[run.Holder]; !isRetained && !pool.Offer(kind).Covers(run.Range) {
			a.report(a.keys.claim(run.Holder), false, "Claim %s holds %s, which the pool does not offer. Let the pool offer it, or release the claim.",
				a.id(run), formatRun(run.Range, run.IsPrefix))
		}
	}
	a.checkQuotas(pool)
	if pool.Parent.IsZero() {
		return
	}
	var prefix *model.Claim
	if parent := audits[pool.Parent.Pool()]; parent != nil {
		prefix = parent.prefixes[pool.Parent]
	}
	if prefix == nil || prefix.Blocks[0] != pool.ParentCIDR {
		a.report(c.keys.pool(a.pool), false, "The parent claim %s does not hold %s.", pool.Parent, pool.ParentCIDR).Remedy.Action = model.RestoreParent
	}
	if err := pool.CheckInsideParent(); err != nil {
		a.report(c.keys.pool(a.pool), false, "%s", model.DetailOf(err)).Remedy = model.RemedyOf(err)
	}
}

// miscounted returns the prefixes whose list of child pools is wrong.
func (a *audit) miscounted(c *Catalog) (prefixes []*model.Claim) {
	if c.CheckReadable() != nil {
		return nil
	}
	hasChild := map[model.ID]bool{}
	for _, pool := range c.Pools() {
		hasChild[pool.Parent] = true
	}
	for id, prefix := range a.prefixes {
		if (hasChild[id] || len(prefix.Children) > 0) && !slices.Equal(prefix.Children, c.ChildrenOf(id)) {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.SortFunc(prefixes, model.CompareAddresses)
	return prefixes
}

// orphanedParents returns the child pools whose prefix has no record in this ledger.
func (a *audit) orphanedParents(c *Catalog) (children []*model.Pool) {
	for _, pool := range c.Pools() {
		if pool.Parent.Pool() == a.pool && a.prefixes[pool.Parent] == nil {
			children = append(children, pool)
		}
	}
	return children
}

func (a *audit) checkQuotas(pool *model.Pool) {
	totals, counts := a.keys.tally(pool.Quotas, a.held)
	if a.unsound || a.head.Revision == 0 {
		return
	}
	for _, q := range pool.Quotas {
		if a.head.Totals[q.Owners] != totals[q.Owners] {
			a.report(a.keys.head(), true, "The head counts %s addresses of owners %q, and they hold %s.", a.head.Totals[q.Owners], q.Owners, totals[q.Owners])
		}
	}
	none := encode(storedCounts{currentStamp, map[string]addrs.Count{}})
	stored := maps.Clone(a.quotaCounts)
	maps.DeleteFunc(stored, func(_ string, value []byte) bool { return bytes.Equal(value, none) })
	if !maps.EqualFunc(stored, counts, bytes.Equal) {
		a.report(a.keys.head(), true, "The counts under %s differ from what the owners hold.", a.keys.quotas())
	}
}
