// Package witness remembers, outside a store, how far each of its pools had come. A store that
// was restored from a backup cannot tell; a witness that has a later mark can.
//
// Witnesses are a net and no guarantee: one that is missing, unreadable or not permitted never
// fails a call.
package witness

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"terraform-provider-ipam/internal/store"

	lru "github.com/hashicorp/golang-lru/v2"

	"terraform-provider-ipam/internal/model"
)

// maxPools bounds what a process keeps in memory.
const maxPools = 2 * model.MaxPools

// witness keeps the newest mark of each pool somewhere.
type witness interface {
	// String completes the sentence "… has seen revision 7".
	String() string
	// newest returns the newest mark of the pool with this uid, or one of revision 0.
	newest(ctx context.Context, uid string) model.Mark
	// keep takes a mark that is later than any it was given. isWrite tells a commit from a read.
	keep(mark model.Mark, isWrite bool)
	// status tries the witness out.
	status(ctx context.Context) model.WitnessStatus
}

// Panel is all the witnesses of one store. A nil Panel has none. It is safe for concurrent use.
type Panel struct {
	mutex  sync.Mutex
	seen   *lru.Cache[string, sighting]
	others []witness
	events *events
}

type sighting struct {
	mark model.Mark
	by   string
}

// NewPanel returns the witnesses of the pools under a key prefix. It reads and sends nothing.
func NewPanel(backend store.Store, keyPrefix string) *Panel {
	p := &Panel{others: []witness{newNotes(backend.Place() + "\n" + keyPrefix)}}
	p.seen, _ = lru.New[string, sighting](maxPools) // fails only for a size below 1
	if announcer, ok := backend.(store.Announcer); ok {
		p.events = newEvents(announcer, keyPrefix)
		p.others = append(p.others, p.events)
	}
	return p
}

// Prepare starts what Newest would have to wait for.
func (p *Panel) Prepare() {
	if p != nil && p.events != nil {
		p.events.refresh()
	}
}

// Newest returns the newest mark that any witness has of a pool, and who has it.
func (p *Panel) Newest(ctx context.Context, uid string) (mark model.Mark, by string) {
	mark.UID = uid
	if p == nil {
		return mark, ""
	}
	for _, w := range p.others {
		if other := w.newest(ctx, uid); mark.Behind(other) {
			mark, by = other, w.String()
		}
	}
	if own, _ := p.seen.Get(uid); mark.Behind(own.mark) || mark == own.mark {
		return own.mark, own.by
	}
	return mark, by
}

// Saw takes a mark that was read from the store, or that by remembers.
func (p *Panel) Saw(mark model.Mark, by string) { p.keep(sighting{mark, by}, false) }

// Wrote takes the mark of a commit.
func (p *Panel) Wrote(mark model.Mark) { p.keep(sighting{mark, "This process"}, true) }

func (p *Panel) keep(s sighting, isWrite bool) {
	if p == nil || s.mark.IsZero() {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	known, ok := p.seen.Get(s.mark.UID)
	isNews := !ok || known.mark.Behind(s.mark)
	if isNews {
		p.seen.Add(s.mark.UID, s)
	}
	for i := 0; (isNews || isWrite) && i < len(p.others); i++ {
		p.others[i].keep(s.mark, isWrite)
	}
}

// Status says which witnesses work.
func (p *Panel) Status(ctx context.Context) (statuses []model.WitnessStatus) {
	if p == nil {
		return []model.WitnessStatus{{Name: "all", Off: "IPAM_WITNESSES is off"}}
	}
	for _, w := range p.others {
		statuses = append(statuses, w.status(ctx))
	}
	return statuses
}

// Close announces what has not been yet.
func (p *Panel) Close() {
	if p != nil && p.events != nil {
		p.events.close()
	}
}

// digest turns any text into a short word that is safe in a file's name and an event.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
