package provider

import (
	"errors"
	"fmt"
	"strings"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// diagnose is the one translation from errors to diagnostics. An error that is not the
// core's comes from reading an argument.
func diagnose(err error) diag.Diagnostic {
	if typed, ok := errors.AsType[*model.Error](err); ok {
		return diag.NewErrorDiagnostic(string(typed.Code), report.Explain(err))
	}
	message := []rune(err.Error())
	return diag.NewErrorDiagnostic(string(model.ErrInvalid), strings.ToUpper(string(message[0]))+string(message[1:])+".")
}

// report adds an error, on the attribute that it names if that was given.
func (in input) report(err error) {
	if typed, ok := errors.AsType[*model.Error](err); ok && in.Has(typed.Field) && in.IsSet(typed.Field) {
		in.check(typed.Field, err)
	} else if err != nil {
		in.diags.Append(diagnose(err))
	}
}

// withImportBlock shows how to adopt what an error found in the way.
func withImportBlock(err *model.Error, advice, resourceType, id string) error {
	extended := *err
	extended.Detail += fmt.Sprintf("\n%s\n\n  import {\n    to = %s.NAME # this resource's address\n    id = %q\n  }", advice, resourceType, id)
	return &extended
}

// offerOwnClaim offers the import of a claim that holds the wanted address for the same
// owner. Another owner's is never offered, since importing would take it from them.
func offerOwnClaim(err error, r *model.Request, resourceType string) error {
	typed, ok := errors.AsType[*model.Error](err)
	if !ok || typed.Code != model.ErrHeld || typed.Holder == nil || typed.Holder.Owner != r.Owner {
		return err
	}
	// A namesake can be the orphan of this very resource, and any other claim only one that picked first.
	holder := typed.Holder
	if holder.Name != r.Name && holder.Group != r.Name {
		extended := *typed
		extended.Detail += "\nIf that claim only picked the address, move it with -replace, and apply again."
		return &extended
	}
	if (holder.Kind != r.Kind || holder.Blocks[0] != r.Asked) && (holder.Group == "" || r.Kind != model.KindNodeGroup) {
		return err
	}
	return withImportBlock(typed, "If an interrupted apply made that claim and no state holds it, adopt it:", resourceType, typed.Holder.ID.String())
}

func offerExistingPool(err error, name string) error {
	if typed, ok := errors.AsType[*model.Error](err); ok && typed.Code == model.ErrPoolExists {
		return withImportBlock(typed, "Choose another name. Or, if no other state manages that pool, adopt it:", poolType, name)
	}
	return err
}
