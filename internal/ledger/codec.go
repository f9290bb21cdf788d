package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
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
	model.Definition
}

type storedClaim struct {
	stamp
	model.Claim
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

func decode[T interface{ format() int }](e store.Entry, remedy model.Action) (value T, err error) {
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

func damaged(key string, cause error, remedy model.Action, subject ...string) error {
	return model.Errorf(model.ErrDamaged, "Key %q cannot be used: %s.", key, model.SentenceOf(cause)).Advise(remedy, subject...)
}

func newerFormat(key string, format int) error {
	return model.Errorf(model.ErrNewerFormat, "Key %q is in format %d, and this release reads up to format %d. Nothing was changed.\n"+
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
	return damaged(e.Key, errors.New("it is not a format number"), model.CheckKeyPrefix)
}

func decodePool(e store.Entry, name string) (*model.Pool, error) {
	stored, err := decode[storedPool](e, model.RestorePoolKey)
	if err != nil {
		return nil, err
	}
	pool, err := storedDefinition(stored.Definition)
	if err == nil && pool.Name != name {
		err = fmt.Errorf("it defines pool %q", pool.Name)
	}
	if err != nil {
		return nil, damaged(e.Key, err, model.RestorePoolKey)
	}
	return pool, nil
}

// storedDefinition is NewPool for a definition that the service has completed.
func storedDefinition(d model.Definition) (*model.Pool, error) {
	if d.UID == "" || d.AddressSpace == "" || d.Ranges == nil || d.Parent.IsZero() == d.ParentCIDR.IsValid() {
		return nil, errors.New("it lacks a uid, ranges, an address space or a part of its parent")
	}
	if slices.ContainsFunc(slices.Concat(d.Ranges, d.Exclude), func(e addrs.Entry) bool { return !e.Range.IsValid() }) {
		return nil, errors.New("it has an empty range")
	}
	return model.NewPool(d)
}

func (k ledgerKeys) decodeClaim(e store.Entry, pool string) (*model.Claim, error) {
	stored, err := decode[storedClaim](e, model.RestoreClaimKey)
	if err != nil {
		return nil, err
	}
	claim := &stored.Claim
	if err = claim.CheckStored(); err == nil && (claim.ID.Pool() != pool || k.claim(claim.ID.Serial()) != e.Key) {
		err = fmt.Errorf("it holds claim %s", claim.ID)
	}
	if err != nil {
		return nil, damaged(e.Key, err, model.RestoreClaimKey)
	}
	return claim, nil
}
