package ipam

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/store"
)

// storedFormat numbers the layout of keys and values. A higher one is refused, never rewritten.
const storedFormat = 1

// stamp opens every stored value.
type stamp struct {
	Format int `json:"format"`
}

func (s stamp) format() int { return s.Format }

var currentStamp = stamp{Format: storedFormat}

type storedPool struct {
	stamp
	Definition
}

type storedClaim struct {
	stamp
	Claim
}

func encode[T any](value T) []byte {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a stored type cannot be encoded: %v", err))
	}
	return raw
}

// decodeStrictly refuses unknown fields, since they may carry a rule that would be broken.
func decodeStrictly[T any](raw []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("it is not the expected JSON: %w", err)
	}
	if len(bytes.TrimSpace(raw[decoder.InputOffset():])) > 0 {
		return errors.New("it has text after its end")
	}
	return nil
}

func decode[T interface{ format() int }](e store.Entry, remedy string) (value T, err error) {
	if err = decodeStrictly(e.Value, &value); err == nil && value.format() == storedFormat {
		return value, nil
	}
	var found stamp
	if json.Unmarshal(e.Value, &found) == nil && found.Format > storedFormat {
		return value, newerFormat(e.Key, found.Format)
	}
	if err == nil {
		err = errors.New("it names no format")
	}
	return value, damaged(e.Key, err, remedy)
}

// What to do about each kind of damaged key.
const (
	remedyRepair = "Run `ipam check --repair` to rebuild it from the claims."
	remedyClaim  = "Put the value back from a backup. Or delete the key and apply the claim's configuration, which restores it."
	remedyPool   = "Put the value back from a backup. Or delete the key and apply the pool's configuration with frozen = true."
)

func damaged(key string, cause error, remedy string) error {
	return fail(ErrDamaged, "Key %q cannot be used: %s.\n%s", key, sentenceOf(cause), remedy)
}

func newerFormat(key string, format int) error {
	return fail(ErrNewerFormat, "Key %q is in format %d, and this release reads up to format %d. Nothing was changed.\n"+
		"Upgrade the provider and the ipam command.", key, format, storedFormat)
}

// checkFormat reads the format key. A store without one is in the first format.
func checkFormat(e store.Entry) error {
	format, err := strconv.Atoi(string(bytes.TrimSpace(e.Value)))
	switch {
	case e.Version == 0 || (err == nil && format == storedFormat):
		return nil
	case err == nil && format > storedFormat:
		return newerFormat(e.Key, format)
	}
	return damaged(e.Key, errors.New("it is not a format number"), "Check that the key prefix is the one that holds your pools.")
}

func decodePool(e store.Entry, name string) (*Pool, error) {
	stored, err := decode[storedPool](e, remedyPool)
	if err != nil {
		return nil, err
	}
	pool, err := storedDefinition(stored.Definition)
	if err == nil && pool.Name != name {
		err = fmt.Errorf("it defines pool %q", pool.Name)
	}
	if err != nil {
		return nil, damaged(e.Key, err, remedyPool)
	}
	return pool, nil
}

// storedDefinition is NewPool for a definition that the service has completed.
func storedDefinition(d Definition) (*Pool, error) {
	if d.UID == "" || d.AddressSpace == "" || d.Ranges == nil || d.Parent.IsZero() == d.ParentCIDR.IsValid() {
		return nil, errors.New("it lacks a uid, ranges, an address space or a part of its parent")
	}
	if slices.ContainsFunc(slices.Concat(d.Ranges, d.Exclude), func(e addrs.Entry) bool { return !e.Range.IsValid() }) {
		return nil, errors.New("it has an empty range")
	}
	return NewPool(d)
}

func (k ledgerKeys) decodeClaim(e store.Entry, pool string) (*Claim, error) {
	stored, err := decode[storedClaim](e, remedyClaim)
	if err != nil {
		return nil, err
	}
	claim := &stored.Claim
	if err = claim.checkStored(); err == nil && (claim.ID.pool != pool || k.claim(claim.ID.serial) != e.Key) {
		err = fmt.Errorf("it holds claim %s", claim.ID)
	}
	if err != nil {
		return nil, damaged(e.Key, err, remedyClaim)
	}
	return claim, nil
}

func (c *Claim) checkStored() error {
	if c.ID.IsZero() || c.TouchedAt.IsZero() || (c.MadeBy != MadeByTerraform && c.MadeBy != MadeByCommand) {
		return errors.New("it lacks an id, a time or a maker")
	}
	if (c.TTL == 0) != c.ExpiresAt.IsZero() {
		return errors.New("it has only half of a lease")
	}
	for _, at := range []time.Time{c.CreatedAt, c.TouchedAt, c.ExpiresAt} {
		// Package time reads some offsets that it refuses to write.
		if _, offset := at.Zone(); max(offset, -offset) >= int(day/time.Second) {
			return errors.New("it has a time in no time zone")
		}
	}
	return firstError(c.check(), checkBlocks(c.Kind, c.Blocks))
}

// checkBlocks refuses addresses that no claim of the kind could hold.
func checkBlocks(kind Kind, blocks []netip.Prefix) error {
	most := 2
	switch kind {
	case KindPrefix:
		most = 1
	case KindVIPSet:
		most = MaxEntries
	default:
	}
	if len(blocks) == 0 || len(blocks) > most {
		return fmt.Errorf("a %s claim cannot hold %d addresses", kind, len(blocks))
	}
	for i, block := range blocks {
		if !block.IsValid() || block != block.Masked() || (kind != KindPrefix && !block.IsSingleIP()) {
			return fmt.Errorf("a %s claim cannot hold %s", kind, block)
		}
		sameFamily := block.Addr().Is4() == blocks[0].Addr().Is4()
		if i > 0 && (sameFamily != (kind == KindVIPSet) || slices.Contains(blocks[:i], block)) {
			return fmt.Errorf("a %s claim cannot hold both %s and %s", kind, kind.Format(blocks[0]), kind.Format(block))
		}
	}
	return nil
}
