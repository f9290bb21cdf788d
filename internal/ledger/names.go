package ledger

import (
	"errors"
	"fmt"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

func (k keyspace) decodeIndex(e store.Entry) (model.ID, error) {
	pool, _ := k.poolOf(e.Key)
	serial, ok := model.ParseSerial(string(e.Value))
	if !ok {
		return model.ID{}, damaged(e.Key, errors.New("it names no claim"), model.Repair)
	}
	return model.NewID(pool, serial), nil
}

// Name is the place in one pool of the command-made claim with an owner, kind and name.
type Name struct {
	Pool string
	Spec *model.Spec
}

func (k keyspace) named(n Name) string { return k.ledger(n.Pool).commandName(n.Spec) }

// Named returns the claim that has the name, which may lie in another pool, or the zero ID.
func (v *View) Named(n Name) (model.ID, error) {
	index, exists, err := v.get(v.book.ledger.keys.named(n))
	if !exists {
		return model.ID{}, err
	}
	return v.book.ledger.keys.decodeIndex(index)
}

// CheckNamed refuses a name that leads to a claim which is missing or has another name.
func (v *View) CheckNamed(n Name, gone model.ID) error {
	id, err := v.Named(n)
	if id == gone {
		return damaged(v.book.ledger.keys.named(n), fmt.Errorf("it leads to claim %s, which is missing or has another name", id), model.Repair)
	}
	return err
}

// Exclude makes the transaction fail, and run again, if the name has a claim by then.
// It takes write rights in that pool: see DeniedPool.
func (tx *Tx) Exclude(n Name) {
	tx.write(store.Op{Verb: store.Check, Key: tx.book.ledger.keys.named(n)})
}

// DeniedPool returns the pool that a failed Update was not allowed to write, or "".
func (l *Ledger) DeniedPool(err error) string {
	if denied, ok := errors.AsType[*store.DeniedError](err); ok && denied.Right == store.WriteKey {
		if pool, inLedger := l.keys.poolOf(denied.Key); inLedger {
			return pool
		}
	}
	return ""
}
