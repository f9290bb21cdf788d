package ledger

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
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
	// Epoch is 0 for a pool that was made in format 1.
	Epoch    uint64          `json:"epoch,omitzero"`
	Recovery *model.Recovery `json:"recovery,omitzero"`
	History  historyIndex    `json:"history,omitzero"`
	// Deleted is set in the head that a pool leaves behind for its history. Former lists the
	// uids of the last pools that were deleted under this name.
	Deleted *deletion `json:"deleted,omitzero"`
	Former  []string  `json:"former,omitzero"`
	// Vacant counts the retained and adopted claims. None lapses before NextLapse, and no
	// address is reserved after ReservedUntil; both are in Unix seconds.
	Vacant        int   `json:"vacant,omitzero"`
	NextLapse     int64 `json:"next_lapse,omitzero"`
	ReservedUntil int64 `json:"reserved_until,omitzero"`
	// Totals counts the addresses of the owners that each quota is for.
	Totals map[model.Pattern]addrs.Count `json:"totals,omitzero"`
	// Trend holds a Unix time and the held addresses of each family, for the last days with a write.
	Trend    [][3]float64 `json:"trend,omitzero"`
	Features []string     `json:"features,omitzero"`

	root    occupancy.Root
	unknown model.Unknown
}

type deletion struct {
	// Expires is when the last of its history is past its time.
	Expires time.Time `json:"expires"`
}

// advanceEpoch begins an epoch after both the head's and the given one. The clock and the dice
// keep it from repeating when one backup is restored twice.
func (h *head) advanceEpoch(after uint64) {
	h.Epoch = max(uint64(time.Now().UnixMicro()), max(h.Epoch, after)+1+rand.Uint64N(1e6))
}

// sample adds the day's first write to the trend.
func (h *head) sample(taken *occupancy.Map, now time.Time) {
	const samples, day = 32, 24 * 60 * 60
	if n := len(h.Trend); n == 0 || int64(h.Trend[n-1][0])/day < now.Unix()/day {
		today := [3]float64{float64(now.Unix()), taken.TotalHeld(addrs.IPv4).Float(), taken.TotalHeld(addrs.IPv6).Float()}
		h.Trend = append(slices.Clip(h.Trend[max(n-samples+1, 0):]), today)
	}
}

type closure string

const (
	closedForImport closure = "import"
	closedForRepair closure = "repair"
	// closedForRebuild is closedForRepair for a ledger that had lost its head.
	closedForRebuild closure = "rebuild"
)

// maxHeadBytes allows for the root in base64.
const maxHeadBytes = occupancy.MaxRootBytes*4/3 + 8<<10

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
	stored := storedHead{stamp: currentStamp, Head: encodeKeeping(h, h.unknown)}
	stored.Occupancy, _ = h.root.AppendBinary(nil) // never fails
	stored.Checksum = stored.checksum()
	return encode(stored)
}

func decodeHead(e store.Entry) (h head, err error) {
	stored, _, err := decode[storedHead](e, model.Repair)
	if err != nil {
		return head{}, err
	}
	if stored.Checksum != stored.checksum() {
		err = errors.New("it does not match its checksum")
	} else if h.unknown, err = decodeKeeping(stored.Head, &h); err == nil {
		err = h.root.UnmarshalBinary(stored.Occupancy)
	}
	if newer := checkFeatures(e.Key, h.Features); newer != nil {
		return head{}, newer
	}
	if err == nil {
		// The history of a pool in format 1 begins with its next write.
		if stored.Format == 1 {
			h.History.From = h.Revision
		}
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
