package chaos_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/chaos"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	chaos.ServeIfClient()
	testenv.Main(m)
}

func TestPromisesHoldUnderEveryFault(t *testing.T) {
	t.Parallel()
	report, err := chaos.Run(t.Context(), chaos.Options{Seed: 1, Clients: 16, Operations: 3000, Faults: 2 * chaos.FaultKinds})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if !report.Passed() {
		t.Error("a promise was broken")
	}
	if len(report.Faults) != chaos.FaultKinds {
		t.Errorf("%d kinds of fault struck, want %d", len(report.Faults), chaos.FaultKinds)
	}
	// Waiting for the holder's session to expire would take longer than this.
	if delay := slices.Max(report.KilledHolderDelays); delay > 30*time.Second {
		t.Errorf("a killed lock holder held up its pool for %s", delay)
	}
}

func TestCheckerCatchesAHeadWithoutCheckAndSet(t *testing.T) {
	t.Parallel()
	unguard := func(r testenv.Request) testenv.Action {
		txn := r.Transaction()
		swap := txn.HeadSwap()
		if swap == nil {
			return testenv.Pass()
		}
		swap.Verb = api.KVSet
		return testenv.Rewrite(txn)
	}
	report, err := chaos.Run(t.Context(), chaos.Options{Seed: 1, Clients: 4, Operations: 400, Tamper: unguard})
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Impossible) == 0 {
		t.Errorf("porcupine accepted the history:\n%s", report)
	}
	if !strings.Contains(strings.Join(report.Violations, "\n"), "ipam check:") {
		t.Errorf("ipam check accepted the store:\n%s", report)
	}
}

func TestNoLiveAddressIsHandedOutAfterARestore(t *testing.T) {
	t.Parallel()
	report, err := chaos.Run(t.Context(), chaos.Options{Seed: 1, Clients: 3, Restores: 2, Tamper: slowDown})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if !report.Passed() || report.Answers[model.ErrRecovering.Error()] == 0 {
		t.Error("a promise was broken, or no call was refused")
	}
}

func TestCheckerCatchesARestoreWithoutWitnesses(t *testing.T) {
	t.Parallel()
	report, err := chaos.Run(t.Context(), chaos.Options{Seed: 1, Clients: 3, Restores: 1, Tamper: slowDown, Env: []string{"IPAM_WITNESSES=off"}})
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Impossible) == 0 {
		t.Errorf("the checker found no duplicate:\n%s", report)
	}
}

// slowDown keeps a run that mostly waits for news to travel from using a core meanwhile.
func slowDown(testenv.Request) testenv.Action {
	return testenv.HoldReply(testenv.After(25 * time.Millisecond))
}
