// Package ledger stores pools and claims, and keeps each address to one holder. It knows no
// use case: a use case is a function that it runs on a View or a Tx.
//
// To read, call [Ledger.View] for one pool at one moment, [Ledger.ViewEach] for many pools in
// few requests, [Ledger.Claims] or [Ledger.Scan] for claims, [Ledger.History] for events, and
// [Ledger.Catalog] for the definitions. [Ledger.Wait] blocks until there may be something new.
//
// To write, give [Ledger.Update] a [Change]:
//
//	mark, err := l.Update(ctx, ledger.Change{ID: id, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
//		if err := tx.Delete(stored, model.EventReleased); err != nil {
//			return err
//		}
//		return tx.Free(id, stored.AllBlocks(), model.RestAfterRelease)
//	}})
//
// A claim's record (Add, Put, Delete) and its addresses (Hold, Free) are changed together;
// the index, the counts and the history, the ledger keeps up by itself. It also sets a pool
// recovering that a witness has seen further on, and frees retained claims whose time is up.
//
// Apply may run many times, on another goroutine, and only its last run counts, so it must have
// no effect but on the Tx and on the variables that carry its result. A *model.Error that it
// returns is a refusal, which leaves no trace. Changes that arrive together share a
// transaction. Each answer, a refusal too, was true at some moment during the call.
//
// [Ledger.EditPool] is Update for a definition. A decision that rests on the definitions runs
// inside [Ledger.WithCatalog], and its transaction calls [Tx.RelyOn].
//
// Every transaction swaps its pool's head by check-and-set. That alone gives safety; the
// pool's lock only spares busy writers conflicts.
package ledger
