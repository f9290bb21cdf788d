package ipam

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// CreatePool makes a pool with a new UID.
func (s *Service) CreatePool(ctx context.Context, d model.Definition) (*model.Pool, error) {
	d.UID = model.NewSerial().String()
	return s.putPool(ctx, d, true)
}

// UpdatePool changes the pool that has d's name and UID. If that pool has vanished, it is
// restored, but only frozen: an empty copy would hand out addresses that are in use.
func (s *Service) UpdatePool(ctx context.Context, d model.Definition) (*model.Pool, error) {
	return s.putPool(ctx, d, false)
}

func (s *Service) putPool(ctx context.Context, definition model.Definition, isNew bool) (result *model.Pool, err error) {
	definition.Namespace, definition.Labels = model.Normalize(definition.Namespace), definition.Labels.Normalized()
	if err := definition.Check(); err != nil {
		return nil, err
	}
	err = s.editPool(ctx, definition.Name, definition.Parent, isNew, func(e *poolEdit) (err error) {
		result, err = e.put(definition, isNew)
		return err
	})
	return result, err
}

// DeletePool removes the pool that has this name and UID, if it holds no claim. A pool that
// is gone, or a namesake, is left as it is.
func (s *Service) DeletePool(ctx context.Context, name, uid string) error {
	if err := model.CheckPoolName("name", name); err != nil {
		return err
	}
	return s.editPool(ctx, name, model.ID{}, false, func(e *poolEdit) error { return e.remove(uid) })
}

// editPool runs an edit in one transaction. Making or removing a child pool changes its
// parent's claim too, so that takes its turn in the parent's ledger.
func (s *Service) editPool(ctx context.Context, name string, parent model.ID, isNew bool, edit func(*poolEdit) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if err := s.poolEdits.enter(ctx); err != nil {
		return s.explain(err, nil)
	}
	defer s.poolEdits.leave()
	return s.withCatalog(ctx, func(c *catalog) error {
		if err := s.stampFormat(ctx, c); err != nil {
			return err
		}
		turn, existing := name, c.byName[name].pool
		switch {
		case existing == nil && !parent.IsZero():
			turn = parent.Pool()
		case existing != nil && parent.IsZero() && !existing.Parent.IsZero() && !isNew:
			turn = existing.Parent.Pool()
		}
		op := &operation{
			subject: fmt.Sprintf("pool %q", name), editsPool: true, createsPool: isNew && turn == name,
			apply: func(d *draft) error { return d.editPool(name, c, edit) },
		}
		if op.createsPool && existing == nil {
			op.presumed = &state{catalog: store.Entry{Version: c.version}}
		}
		return s.ledger(turn).submit(ctx, op)
	})
}

// stampFormat writes the format key of a new store. A token that may only define pools
// goes on without it, since every value names its format too.
func (s *Service) stampFormat(ctx context.Context, c *catalog) error {
	if c.version != 0 {
		return nil
	}
	op := store.Op{Verb: store.Swap, Key: s.keys.format(), Value: []byte(strconv.Itoa(storedFormat))}
	return s.retry(ctx, func(ctx context.Context) error {
		_, err := s.store.Commit(ctx, "", []store.Op{op})
		if _, denied := errors.AsType[*store.DeniedError](err); denied || errors.Is(err, store.ErrConflict) {
			return nil
		}
		return err
	})
}

// poolEdit is the change of one definition.
type poolEdit struct {
	*draft
	before *catalog
	// turn is the draft that is committed: the parent's, or the pool's own.
	turn *draft
}

func (d *draft) editPool(name string, c *catalog, edit func(*poolEdit) error) error {
	if name == d.ledger.name {
		return edit(&poolEdit{draft: d, before: c, turn: d})
	}
	child, err := d.beside(d.ledger.service.ledger(name))
	if err != nil {
		return err
	}
	if err := child.diagnose(edit(&poolEdit{draft: child, before: c, turn: d})); err != nil {
		return err
	}
	if child.edits > 0 {
		for _, op := range child.seal() {
			d.write(op)
		}
	}
	return nil
}

// beside returns a draft of another pool, to be committed with this one.
func (d *draft) beside(l *ledger) (*draft, error) {
	entries, err := d.fetch(l.stateQuery(store.Query{}, false))
	if err != nil {
		return nil, err
	}
	st, err := l.decodeState(entries)
	if err != nil {
		return nil, err
	}
	other := l.viewOf(d.reads.read, st)
	return &draft{view: *other}, nil
}
