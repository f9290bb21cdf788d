package ledger

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// keyspace is the key prefix with its slash. Every key segment below it keeps to
// [a-z0-9_.-], which all Consul releases take as written.
type keyspace string

func (k keyspace) format() string          { return string(k) + "format" }
func (k keyspace) catalog() string         { return string(k) + "catalog" }
func (k keyspace) pools() string           { return string(k) + "pools/" }
func (k keyspace) pool(name string) string { return k.pools() + name }
func (k keyspace) ledgers() string         { return string(k) + "ledgers/" }

func (k keyspace) ledger(pool string) ledgerKeys { return ledgerKeys(k.ledgers() + pool + "/") }

// poolOf returns the pool in whose ledger a key lies.
func (k keyspace) poolOf(key string) (string, bool) {
	rest, inLedgers := strings.CutPrefix(key, k.ledgers())
	pool, _, inPool := strings.Cut(rest, "/")
	return pool, inLedgers && inPool
}

// writeRule is the ACL rule under which a token may write the key.
func (k keyspace) writeRule(key string) string {
	if pool, ok := k.poolOf(key); ok {
		return fmt.Sprintf(`key_prefix %q { policy = "write" }`, k.ledger(pool))
	}
	if strings.HasPrefix(key, k.pools()) {
		return fmt.Sprintf(`key_prefix %q { policy = "write" }`, k.pools())
	}
	return fmt.Sprintf(`key %q { policy = "write" }`, key)
}

// ledgerKeys is the tree that holds the claims of one pool and all that derives from them.
type ledgerKeys string

func (k ledgerKeys) lock() string   { return string(k) + "lock" }
func (k ledgerKeys) head() string   { return string(k) + "head" }
func (k ledgerKeys) pages() string  { return string(k) + "pages/" }
func (k ledgerKeys) claims() string { return string(k) + "claims/" }
func (k ledgerKeys) owners() string { return string(k) + "owners/" }

func (k ledgerKeys) history() string  { return string(k) + "history/" }
func (k ledgerKeys) retained() string { return string(k) + "retained/" }
func (k ledgerKeys) quotas() string   { return string(k) + "quotas/" }

// groups holds the index entries of an owner's groups, whose nodes have no entries of their own.
func (k ledgerKeys) groups(owner string) string { return k.owner(owner) + "groups/" }

// page has a fixed width, so that no page's key is a prefix of another's.
func (k ledgerKeys) page(id occupancy.PageID) string {
	return fmt.Sprintf("%s%08x", k.pages(), uint32(id))
}

func (k ledgerKeys) claim(serial model.Serial) string { return k.claims() + serial.String() }
func (k ledgerKeys) owner(owner string) string        { return k.owners() + hashed(owner) + "/" }
func (k ledgerKeys) name(owner, name string) string   { return k.owner(owner) + hashed(name) + "/" }

// commandName is the index key of a command-made claim. There is one for each owner, name
// and kind, so a transaction can require that it does not exist.
func (k ledgerKeys) commandName(spec *model.Spec) string {
	return k.name(spec.Owner, spec.Name) + string(spec.Kind)
}

// index is the key that leads from a claim's owner and name to its serial.
func (k ledgerKeys) index(c *model.Claim) string {
	if c.IsGroup() {
		return k.groups(c.Owner) + c.ID.Serial().String()
	}
	if c.IsFoundByName() {
		return k.commandName(&c.Spec)
	}
	return k.name(c.Owner, c.Name) + c.ID.Serial().String()
}

func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return model.Serial(sum[:]).String()
}

// indexEntries returns the keys that derive from a claim, with their values. A nil claim has none.
func (k ledgerKeys) indexEntries(c *model.Claim) []store.Op {
	if c == nil {
		return nil
	}
	serial := c.ID.Serial().String()
	entries := []store.Op{{Verb: store.Put, Key: k.index(c), Value: []byte(serial)}}
	if c.IsRetained() {
		entries = append(entries, store.Op{Verb: store.Put, Key: k.retained() + serial, Value: strconv.AppendInt(nil, c.RetainedUntil.Unix(), 10)})
	}
	return entries
}
