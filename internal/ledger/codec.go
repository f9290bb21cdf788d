package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// storedFormat numbers the layout of keys and values. A higher one is refused, never rewritten.
// Format 2 only adds to format 1, so a value of either is read as it is.
const storedFormat = 2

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

// decodeKeeping returns the fields that T lacks, which a later release wrote.
func decodeKeeping[T any](raw []byte, into *T) (unknown model.Unknown, err error) {
	if decodeStrictly(raw, into) == nil {
		return nil, nil
	}
	if err := cmp.Or(json.Unmarshal(raw, into), json.Unmarshal(raw, &unknown)); err != nil {
		return nil, fmt.Errorf("it is not the expected JSON: %w", err)
	}
	maps.DeleteFunc(unknown, func(field string, _ json.RawMessage) bool {
		return decodeStrictly(encode(model.Unknown{field: nil}), new(T)) == nil
	})
	return unknown, nil
}

// encodeKeeping writes an object with the fields that decodeKeeping returned.
func encodeKeeping[T any](value T, unknown model.Unknown) []byte {
	raw := encode(value)
	if len(unknown) == 0 {
		return raw
	}
	return slices.Concat(raw[:len(raw)-1], []byte(","), encode(unknown)[1:])
}

func decode[T interface{ format() int }](e store.Entry, remedy model.Action) (value T, unknown model.Unknown, err error) {
	if unknown, err = decodeKeeping(e.Value, &value); err == nil && value.format() >= 1 && value.format() <= storedFormat {
		return value, unknown, nil
	}
	var found stamp
	if json.Unmarshal(e.Value, &found) == nil && found.Format > storedFormat {
		return value, nil, newerFormat(e.Key, found.Format)
	}
	return value, nil, damaged(e.Key, cmp.Or(err, errors.New("it names no format")), remedy)
}

func encodePool(d *model.Definition) []byte {
	return encodeKeeping(storedPool{currentStamp, *d}, d.Unknown)
}
func encodeClaim(c *model.Claim) []byte {
	return encodeKeeping(storedClaim{currentStamp, *c}, c.Unknown)
}

// checkFeatures refuses a pool that lists what a release must understand. This one knows no such feature.
func checkFeatures(key string, features []string) error {
	if len(features) == 0 {
		return nil
	}
	return model.Errorf(model.ErrNewerFormat, "Key %q needs %.200q, which this release does not know. Nothing was changed.\n"+
		"Upgrade the provider, the ipam command and the controller.", key, features)
}

func damaged(key string, cause error, remedy model.Action, subject ...string) error {
	return model.Errorf(model.ErrDamaged, "Key %q cannot be used: %s.", key, model.SentenceOf(cause)).Advise(remedy, subject...)
}

func newerFormat(key string, format int) error {
	return model.Errorf(model.ErrNewerFormat, "Key %q is in format %d, and this release reads up to format %d. Nothing was changed.\n"+
		"Upgrade the provider, the ipam command and the controller.", key, format, storedFormat)
}

// checkFormat reads the format key. A store without one is in the first format.
func checkFormat(e store.Entry) error {
	format, err := strconv.Atoi(string(bytes.TrimSpace(e.Value)))
	switch {
	case e.Version == 0 || (err == nil && format >= 1 && format <= storedFormat):
		return nil
	case err == nil && format > storedFormat:
		return newerFormat(e.Key, format)
	}
	return damaged(e.Key, errors.New("it is not a format number"), model.CheckKeyPrefix)
}

// decodePool also returns the pool with an ErrNewerFormat, if it can tell what that offers.
func decodePool(e store.Entry, name string) (*model.Pool, error) {
	stored, unknown, err := decode[storedPool](e, model.RestorePoolKey)
	if err != nil && !errors.Is(err, model.ErrNewerFormat) && len(stored.Features) == 0 {
		return nil, err
	}
	stored.Unknown = unknown
	pool, fault := storedDefinition(stored.Definition)
	if fault == nil && pool.Name != name {
		pool, fault = nil, fmt.Errorf("it defines pool %q", pool.Name)
	}
	if newer := cmp.Or(checkFeatures(e.Key, stored.Features), err); newer != nil || fault == nil {
		return pool, newer
	}
	return nil, damaged(e.Key, fault, model.RestorePoolKey)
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
	stored, unknown, err := decode[storedClaim](e, model.RestoreClaimKey)
	if err != nil {
		return nil, err
	}
	claim := &stored.Claim
	claim.Unknown = unknown
	if err = claim.CheckStored(); err == nil && (claim.ID.Pool() != pool || k.claim(claim.ID.Serial()) != e.Key) {
		err = fmt.Errorf("it holds claim %s", claim.ID)
	}
	if err != nil {
		return nil, damaged(e.Key, err, model.RestoreClaimKey)
	}
	return claim, nil
}
