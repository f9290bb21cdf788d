package ipam_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"terraform-provider-ipam/internal/model"
)

// claimAtOnce makes each claims in each of several processes, ten at a time.
func (w *world) claimAtOnce(processes, each int, r model.Request) []model.Claim {
	var running sync.WaitGroup
	claims := make([]model.Claim, processes*each)
	for p := range processes {
		service := w.process()
		for caller := range 10 {
			running.Go(func() {
				for i := caller; i < each; i += 10 {
					grant, err := service.Claim(w.Context(), r)
					if claims[p*each+i] = grant.Claim; err != nil {
						w.Error(err)
					}
				}
			})
		}
	}
	running.Wait()
	distinct := map[string]bool{}
	for _, c := range claims {
		distinct[fmt.Sprint(c.Blocks)] = true
	}
	if w.Failed() || len(distinct) != len(claims) {
		w.Fatalf("%d claims got %d distinct addresses", len(claims), len(distinct))
	}
	return claims
}

func TestFourProcessesTakeFiftyEach(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		w.claimAtOnce(4, 50, from("lan", model.KindNode))
		w.counts("lan", "253 200 0 53")
	})
}

func TestTwentyThreeProcessesFillAPoolExactly(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		w.claimAtOnce(23, 11, from("lan", model.KindNode))
		w.refused(w.try(from("lan", model.KindNode)), model.ErrNoIPs, "no ips available")
	})
}

func TestOneRefusalOrCancellationLeavesTheRestOfItsGroupAlone(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		w.gets(nodeAt("lan", "10.0.0.99"), "10.0.0.99")
		cancelled, cancel := context.WithCancel(w.Context())
		cancel()
		w.requests.Store(0)
		var running sync.WaitGroup
		for i := range 60 {
			running.Go(func() {
				ctx, r, want := w.Context(), from("lan", model.KindNode), error(nil)
				switch i % 3 {
				case 1:
					r, want = nodeAt("lan", "10.0.0.99"), model.ErrHeld
				case 2:
					ctx, want = cancelled, context.Canceled
				}
				if _, err := w.Claim(ctx, r); !errors.Is(err, want) {
					w.Errorf("got %v, want %v", err, want)
				}
			})
		}
		running.Wait()
		w.counts("lan", "253 21 0 232")
	})
}

func TestASetScatteredOverManyPagesIsRefusedWholeAndReleasedWhole(t *testing.T) {
	onConsul(t, func(w *world) {
		w.create(ranged("p", "10.0.0.1-10.0.31.254"))
		singles := w.claimAtOnce(1, 32*256-2, from("p", model.KindNode))
		var holes []model.Claim
		for _, c := range singles {
			if c.Blocks[0].Addr().As4()[3]%64 == 7 {
				holes = append(holes, c)
			}
		}
		for _, outcome := range w.Free(w.Context(), holes, nil) {
			w.ok(outcome.Err)
		}
		w.refused(w.try(setOf("p", 128, false)), model.ErrLimit, "smaller steps")
		w.counts("p", "8190 8062 0 128")
		set := w.gets(setOf("p", 32, false), "")
		for size := 64; size <= 128; size += 32 {
			var err error
			set, err = w.Update(w.Context(), set.Held(), setOf("", size, false))
			w.ok(err)
		}
		w.counts("p", "8190 8190 0 0")
		w.release(set)
		w.counts("p", "8190 8062 0 128")
	})
}
