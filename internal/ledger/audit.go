package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// audit compares the keys of one ledger, read at one moment, with what its claims imply.
type audit struct {
	pool string
	keys ledgerKeys

	headEntry store.Entry
	pages     map[string][]byte
	// index holds the stored index entries, and wantedIndex those that the claims call for.
	index, wantedIndex map[string]string
	claims             int
	// runs is what the claims hold, in address order once the audit is finished.
	runs     []occupancy.Run
	prefixes map[model.ID]*model.Claim
	// serials is true for a retained claim, and false for any other.
	serials map[model.Serial]bool
	// held is what each owner holds, quotaCounts the stored counts, and derived what the head should count.
	held        map[string]addrs.Count
	quotaCounts map[string][]byte
	derived     head
	// history is what the keys under history/ amount to.
	history historyIndex
	// names, if set, is shared among the audits of a store: the claim of each name that the command can find.
	names map[model.Serial]model.ID

	// The rest is set by finish.
	head head
	// marked is what the pages hold, and cooling what they remember as freed.
	marked, cooling []occupancy.Run
	// hasPages is set if all of them could be read.
	hasPages bool
	problems []model.Problem
	// unsound is set when the claims themselves are at fault, so that nothing may be derived from them.
	unsound bool
}

func (k keyspace) newAudit(pool string) *audit {
	return &audit{
		pool: pool, keys: k.ledger(pool), pages: map[string][]byte{},
		index: map[string]string{}, wantedIndex: map[string]string{}, prefixes: map[model.ID]*model.Claim{},
		serials: map[model.Serial]bool{}, held: map[string]addrs.Count{}, quotaCounts: map[string][]byte{},
	}
}

func (a *audit) report(key string, repairable bool, format string, args ...any) *model.Problem {
	a.problems = append(a.problems, model.Problem{Pool: a.pool, Key: key, Detail: fmt.Sprintf(format, args...), Repairable: repairable})
	return &a.problems[len(a.problems)-1]
}

func (a *audit) reportUnsound(key, format string, args ...any) {
	a.report(key, false, format, args...)
	a.unsound = true
}

func (a *audit) add(e store.Entry) {
	// Keys are kept without their common start, which halves the memory for a large pool.
	relative := strings.TrimPrefix(e.Key, string(a.keys))
	switch {
	case e.Key == a.keys.lock() || strings.HasSuffix(e.Key, "/"):
	case e.Key == a.keys.head():
		a.headEntry = e
	case strings.HasPrefix(e.Key, a.keys.pages()):
		a.pages[e.Key] = e.Value
	case strings.HasPrefix(e.Key, a.keys.history()):
		a.addEvents(e)
	case strings.HasPrefix(e.Key, a.keys.quotas()):
		a.quotaCounts[e.Key] = e.Value
	case strings.HasPrefix(e.Key, a.keys.owners()), strings.HasPrefix(e.Key, a.keys.retained()):
		// Claims sort before the index, so a right entry can be ticked off at once.
		if wanted, ok := a.wantedIndex[relative]; ok && wanted == string(e.Value) {
			delete(a.wantedIndex, relative)
		} else {
			a.index[relative] = string(e.Value)
		}
	case strings.HasPrefix(e.Key, a.keys.claims()):
		a.addClaim(e)
	default:
		a.report(e.Key, false, "The key does not belong in a ledger. Delete it if nothing else uses it.")
	}
}

func (a *audit) addClaim(e store.Entry) {
	claim, err := a.keys.decodeClaim(e, a.pool)
	if err != nil {
		a.unsound = true
		a.report(e.Key, false, "%s", model.DetailOf(err)).Remedy = model.RemedyOf(err)
		return
	}
	a.claims++
	a.runs = append(a.runs, runsOf(claim, claim.AllBlocks())...)
	a.serials[claim.ID.Serial()], a.held[claim.Owner] = claim.IsRetained(), a.held[claim.Owner].Add(claim.Size())
	a.derived.countVacant(claim)
	if claim.Kind == model.KindPrefix {
		a.prefixes[claim.ID] = claim
	}
	for _, entry := range a.keys.indexEntries(claim) {
		index := strings.Clone(strings.TrimPrefix(entry.Key, string(a.keys)))
		if other, taken := a.wantedIndex[index]; taken {
			a.reportUnsound(e.Key, "The %s has the owner, kind and name of claim %s:%s. Release one of them.", claim.Describe(), a.pool, other)
		}
		a.wantedIndex[index] = string(entry.Value)
	}
	if claim.IsFoundByName() && a.names != nil {
		name := sha256.Sum256([]byte(ledgerKeys("").commandName(&claim.Spec)))
		if other, taken := a.names[model.Serial(name[:])]; taken && other.Pool() != a.pool {
			a.report(e.Key, false, "The %s has the owner, kind and name of claim %s. Release the one that is not in use.", claim.Describe(), other)
		}
		a.names[model.Serial(name[:])] = model.NewID(a.pool, claim.ID.Serial())
	}
}

// addEvents indexes the history again, for a head that is lost.
func (a *audit) addEvents(e store.Entry) {
	name, _, _ := strings.Cut(strings.TrimPrefix(e.Key, a.keys.history()), "/")
	first, _ := strconv.ParseUint(name, 16, 64)
	events, err := decodeEvents(e, a.pool)
	if err != nil {
		a.report(e.Key, false, "%s It is a part of the history only: put it back from a backup, or delete it.", model.DetailOf(err))
		return
	}
	x, at := &a.history, events[0].At.Unix()
	if n := len(x.Segments); n == 0 || x.Segments[n-1].First != first {
		x.Segments = append(x.Segments, segment{First: first, Opened: at})
	}
	s := &x.Segments[len(x.Segments)-1]
	s.Events, s.Opened, s.Last = s.Events+len(events), min(s.Opened, at), max(s.Last, events[len(events)-1].At.Unix())
	a.derived.Revision = max(a.derived.Revision, events[0].Revision)
	x.cover(events)
}

func (a *audit) isEmpty() bool {
	return a.headEntry.Version == 0 && a.claims == 0 && len(a.pages) == 0 && len(a.history.Segments) == 0 && len(a.index) == 0 && len(a.problems) == 0
}

func (a *audit) id(run occupancy.Run) model.ID { return model.NewID(a.pool, run.Holder) }

// finish runs the checks that need only the ledger.
func (a *audit) finish() {
	for before, after := range overlapsAmong(a.runs) {
		a.reportUnsound(a.keys.claim(after.Holder), "Claims %s and %s both hold %s. Find out which is in use, and delete the key of the other.",
			a.id(before), a.id(after), addrs.FormatRange(addrs.Overlap(before.Range, after.Range)))
	}
	if !a.unsound {
		a.checkIndex()
	}
	var err error
	switch a.head, err = decodeHead(a.headEntry); {
	case a.headEntry.Version == 0 && a.claims == 0:
		a.report(a.keys.head(), true, "The head is missing, and there are no claims. A repair sets the pool recovering, so that its states can restore their claims.")
	case a.headEntry.Version == 0:
		a.report(a.keys.head(), true, "The head is missing.")
	case err != nil:
		a.unsound = a.unsound || errors.Is(err, model.ErrNewerFormat)
		a.report(a.keys.head(), true, "%s", model.DetailOf(err)).Remedy = model.RemedyOf(err)
	default:
		a.checkHead()
	}
	a.pages = nil
}

func (a *audit) checkIndex() {
	for _, key := range slices.Sorted(maps.Keys(a.wantedIndex)) {
		a.report(string(a.keys)+key, true, "The index entry of claim %s:%s is missing or wrong.", a.pool, a.wantedIndex[key])
	}
	for _, key := range slices.Sorted(maps.Keys(a.index)) {
		if _, wanted := a.wantedIndex[key]; !wanted {
			a.report(string(a.keys)+key, true, "The index entry belongs to no claim.")
		}
	}
}

func (a *audit) checkHead() {
	if err := a.head.checkOpen(a.pool); err != nil {
		a.unsound = a.unsound || a.head.Closed == closedForImport
		a.report(a.keys.head(), true, "%s", model.DetailOf(err)).Remedy = model.RemedyOf(err)
	}
	if lapsesSooner := a.derived.NextLapse != 0 && (a.head.NextLapse == 0 || a.derived.NextLapse < a.head.NextLapse); !a.unsound && (lapsesSooner || a.head.Vacant != a.derived.Vacant) {
		a.report(a.keys.head(), true, "The head miscounts the retained and adopted claims.")
	}
	if a.head.Claims != a.claims && !a.unsound {
		a.report(a.keys.head(), true, "The head counts %d claims, and there are %d.", a.head.Claims, a.claims)
	}
	if mismatch, ok := errors.AsType[*occupancy.MismatchError](a.readPages()); ok {
		a.report(a.keys.page(mismatch.Page), true, "The page is missing or does not match its checksum.")
		return
	}
	a.hasPages = true
	for _, key := range slices.Sorted(maps.Keys(a.pages)) {
		a.report(key, true, "The page is not part of the pool.")
	}
	if !a.unsound {
		a.reportDifferences(a.runs, a.marked, "Claim %s holds %s, but the pages do not say so.")
		a.reportDifferences(a.marked, a.runs, "The pages give claim %s the address %s, which no record of it lists. If its record is gone, a repair keeps the address held.")
	}
}

// readPages walks the whole occupancy, and leaves in a.pages the pages that it did not reach.
func (a *audit) readPages() error {
	fetch := func(ids []occupancy.PageID) (map[occupancy.PageID][]byte, error) {
		values := map[occupancy.PageID][]byte{}
		for _, id := range ids {
			if value, ok := a.pages[a.keys.page(id)]; ok {
				values[id] = value
				delete(a.pages, a.keys.page(id))
			}
		}
		return values, nil
	}
	for _, id := range a.head.root.Superseded() {
		delete(a.pages, a.keys.page(id))
	}
	taken := occupancy.Open(a.head.root, &occupancy.Cache{}, fetch, time.Time{})
	return taken.Each(func(run occupancy.Run) {
		last := len(a.marked) - 1
		switch {
		case !run.Held():
			a.cooling = append(a.cooling, run)
		case last >= 0 && a.marked[last].Holder == run.Holder && a.marked[last].Range.To().Next() == run.Range.From():
			a.marked[last].Range = netipx.IPRangeFrom(a.marked[last].Range.From(), run.Range.To())
		default:
			a.marked = append(a.marked, run)
		}
	})
}

// reportDifferences reports each of the runs that the sorted others lack.
func (a *audit) reportDifferences(runs, others []occupancy.Run, format string) {
	for _, run := range runs {
		at, found := slices.BinarySearchFunc(others, run, compareRuns)
		if !found || others[at] != run {
			a.report(a.keys.claim(run.Holder), true, format, a.id(run), formatRun(run.Range, run.IsPrefix))
		}
	}
}

func compareRuns(x, y occupancy.Run) int { return x.Range.From().Compare(y.Range.From()) }

// overlapsAmong sorts the runs, and yields each one that overlaps an earlier one, after that one.
func overlapsAmong(runs []occupancy.Run) iter.Seq2[occupancy.Run, occupancy.Run] {
	slices.SortFunc(runs, compareRuns)
	return func(yield func(before, after occupancy.Run) bool) {
		for i, furthest := 1, 0; i < len(runs); i++ {
			if runs[furthest].Range.Overlaps(runs[i].Range) && !yield(runs[furthest], runs[i]) {
				return
			}
			if runs[furthest].Range.To().Less(runs[i].Range.To()) {
				furthest = i
			}
		}
	}
}
