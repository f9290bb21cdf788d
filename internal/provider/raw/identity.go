package raw

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Identity names the one string attribute that identifies a resource.
type Identity string

// Schema describes the identity to the framework.
func (i Identity) Schema(description string) identityschema.Schema {
	return identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		string(i): identityschema.StringAttribute{RequiredForImport: true, Description: description},
	}}
}

// Set copies the identity from a state. It is nil under a CLI that has no identities.
func (i Identity) Set(identity *tfsdk.ResourceIdentity, state Object) {
	if name := string(i); identity != nil {
		identity.Raw = tftypes.NewValue(tftypes.Object{AttributeTypes: map[string]tftypes.Type{name: tftypes.String}}, map[string]Value{name: state.Get(name)})
	}
}

// Imported returns an import's id, or else its identity.
func (i Identity) Imported(req resource.ImportStateRequest) string {
	if req.ID == "" && req.Identity != nil {
		return AsString(AsMap(req.Identity.Raw)[string(i)])
	}
	return req.ID
}
