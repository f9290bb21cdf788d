package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// head is the one key that every change to a pool swaps.
type head struct {
	// Revision makes each value differ: Consul does not move the index of an identical one.
	Revision uint64 `json:"revision"`
	Claims   int    `json:"claims"`
	// Cursors hold the last address picked in each family.
	Cursors occupancy.Cursors `json:"cursors"`
	// Closed is set while the ledger is being filled or rebuilt.
	Closed closure `json:"closed,omitzero"`
	// Import is the digest of the export that the pool came from.
	Import string `json:"import,omitzero"`

	root occupancy.Root
}

type closure string

const (
	closedForImport closure = "import"
	closedForRepair closure = "repair"
)

// maxHeadBytes allows for the root in base64.
const maxHeadBytes = occupancy.MaxRootBytes*4/3 + 1<<10

// storedHead has a checksum, since an edited head could make held addresses look free.
type storedHead struct {
	stamp
	Checksum  uint32          `json:"checksum"`
	Head      json.RawMessage `json:"head"`
	Occupancy []byte          `json:"occupancy"`
}

func (s *storedHead) checksum() uint32 {
	return crc32.Update(crc32.ChecksumIEEE(s.Head), crc32.IEEETable, s.Occupancy)
}

func (h head) encode() []byte {
	stored := storedHead{stamp: currentStamp, Head: encode(h)}
	stored.Occupancy, _ = h.root.AppendBinary(nil) // never fails
	stored.Checksum = stored.checksum()
	return encode(stored)
}

func decodeHead(e store.Entry) (h head, err error) {
	stored, err := decode[storedHead](e, model.Repair)
	if err != nil {
		return head{}, err
	}
	if stored.Checksum != stored.checksum() {
		err = errors.New("it does not match its checksum")
	} else if err = cmp.Or(decodeStrictly(stored.Head, &h), h.root.UnmarshalBinary(stored.Occupancy)); err == nil {
		return h, nil
	}
	return head{}, damaged(e.Key, err, model.Repair)
}

// checkOpen refuses work on a ledger that does not yet show all that is held.
func (h *head) checkOpen(pool string) error {
	switch h.Closed {
	case "":
		return nil
	case closedForImport:
		return model.Errorf(model.ErrBusy, "Pool %q is being imported.", pool).Advise(model.FinishImport)
	default:
		return model.Errorf(model.ErrBusy, "Pool %q is being repaired.", pool).Advise(model.FinishRepair)
	}
}
