package report

import (
	"errors"
	"strings"

	"terraform-provider-ipam/internal/model"
)

// advice words each remedy for users of Terraform and the command. {} is its subject.
var advice = [...]string{
	model.RaiseTimeout:         "Check that it is healthy, or raise timeout (IPAM_TIMEOUT).",
	model.CheckStoreSettings:   "The store is set by the provider's consul or file argument, or by CONSUL_HTTP_ADDR or IPAM_FILE.",
	model.CheckKeyPrefix:       "Check that the key prefix is the one that holds your pools.",
	model.SetToken:             "Set consul.token or CONSUL_HTTP_TOKEN to the SecretID of a token that exists.",
	model.AddRule:              "Add that rule to its policy, or set another token (consul.token or CONSUL_HTTP_TOKEN).",
	model.AllowReading:         "If ACLs hide the others, the token needs the rule: key_prefix \"{}\" { policy = \"read\" }\nOtherwise run `ipam check`.",
	model.FindOrphans:          "Try again; `ipam orphans` finds a claim that was made but never recorded.",
	model.Check:                "Run `ipam check`.",
	model.Repair:               "Run `ipam check --repair` to rebuild it from the claims.",
	model.FinishImport:         "Wait for that, or run `ipam import` again if it was interrupted.",
	model.FinishRepair:         "Wait for that, or run `ipam check --repair` again if it was interrupted.",
	model.RestoreClaimKey:      "Put the value back from a backup. Or delete the key and apply the claim's configuration, which restores it.",
	model.RestorePoolKey:       "Put the value back from a backup. Or delete the key, run `ipam recover --start`, and apply the pool's configuration.",
	model.RestoreOrForgetPools: "If their keys were deleted, run `ipam recover --start` and apply their configuration, or run `ipam check --repair` to forget them.",
	model.RestorePool:          "Run `ipam recover --start`, and apply the pool's configuration.",
	model.RestorePoolFirst:     "If that is the wrong store or key prefix, correct it. Otherwise run `ipam recover --start`, and apply the pool's configuration first.",
	model.RestoreLostPool:      "If that is the wrong store or key prefix, correct it. If the data is gone, run `ipam recover --start` (or set frozen = true) and apply again.\nTo start again with an empty pool, apply with -replace.",
	model.RestoreParent:        "Apply the configuration of that ipam_prefix, which restores it.",
	model.ApplyParent:          "Apply the configuration of that ipam_prefix first.",
	model.ApplyAgain:           "The next apply claims the same addresses again, if the pool still offers them.",
	model.ImportPool:           "Check the store. To manage that pool here, remove this one from the state and import it; or choose another name.",
	model.ImportAgain:          "Remove it from the state and import it again.",
	model.Unfreeze:             "Set frozen = false on it, once every claim that is in use has been restored.",
	model.ListClaims:           "`ipam list --pool {}` shows the pool's claims.",
	model.ReleaseStranded:      "If those claims are to change too, apply their change first, with the pool as it was. Otherwise destroy or release them; `ipam list --pool {}` shows them all.",
	model.ReleaseSome:          "Run `ipam list --pool {}` to see what could be released, or add a range to the pool.",
	model.CollectExpired:       "Run `ipam gc --pool {}` to see what can be freed, or add a range to the pool.",
	model.DropContiguous:       "Leave contiguous off, or take a new set with -replace (after applying retain = \"0s\", if it is set).",
	model.GrowElsewhere:        "Set contiguous = false, add a second set, or take a whole new one with -replace (after applying retain = \"0s\", if it is set).",
	model.OfferOrReplace:       "Let the pool offer it again, or take a new address with -replace.",
	model.ReplaceOrRelease:     "Apply with -replace to take a new address (after applying retain = \"0s\", if it is set), or release the other claim if it is not in use.",
	model.ReplaceOrRemove:      "Apply with -replace to take a new address, or remove the resource: destroying it frees nothing.",
	model.AllowEmpty:           "Check that it lists the right machines. If they are really all gone, add --allow-empty.",
	model.RetakeInventory:      "Write it again on this machine, or use --live-command.",
	model.GiveState:            "Give the output of `terraform state pull` or `terraform show -json`, or tofu's.",
	model.GiveExport:           "Give a file that `ipam export` wrote.",
	model.BeginRecovery:        "If the store was restored, run `ipam recover --start`.",
	model.Recover:              "Apply every state that uses the pool, which restores its claims, and then run `ipam recover --finish --yes`. `ipam recover` shows how far that has come.",
	model.RemoveFromState:      "If that is the wrong store or key prefix, correct it. If the pool is gone for good, forget the claim with `terraform state rm`.",
	model.SetGatewayOnLink:     "If hosts reach it on their link all the same, set gateway_on_link = true on the subnet.",
	model.RaiseMax:             "Check that the inventory is whole. If those machines are really gone, add --max {}.",
	model.RenumberNode:         "To renumber only that node, pin \"{}\" to a free address, or take it out of nodes and put it back in the next apply. Or release the other claim if it is not in use.",
	model.PinFirst:             "Keep the picks away from it with within, or apply the claims that ask for addresses first, with -target.",
	model.RaiseQuota:           "Release some (`ipam list --pool {}` shows them), or raise the quota.",
	model.FitAdopted:           "Change the request so that it fits. Or, if that machine is gone, run `ipam release {}`.",
	model.RestoreOrRelease:     "Apply the state that holds it, which restores the record. Or, if its machine is gone, run `ipam release {}`.",
}

// Advice says what to do, or is empty.
func Advice(r model.Remedy) string { return strings.ReplaceAll(advice[r.Action], "{}", r.Subject) }

// Explain returns what an error says, without its headline, and then what to do about it.
func Explain(err error) string {
	if typed, ok := errors.AsType[*model.Error](err); ok {
		return strings.TrimSuffix(typed.Detail+"\n"+Advice(typed.Remedy), "\n")
	}
	return err.Error()
}
