package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// attributes is a resource schema's. It has no validators or plan modifiers: the framework
// runs those attribute by attribute, at several times the cost of one pass over the object.
type attributes = map[string]schema.Attribute

// source says who gives an attribute its value.
type source struct{ user, provider bool }

var (
	fromUser     = source{user: true}
	fromProvider = source{provider: true}
	fromEither   = source{user: true, provider: true}
)

var (
	textListSchema = types.ListType{ElemType: types.StringType}
	labelsSchema   = types.MapType{ElemType: types.StringType}
)

func (s source) text(description string) schema.Attribute {
	return schema.StringAttribute{Optional: s.user, Computed: s.provider, MarkdownDescription: description}
}

func (s source) number(description string) schema.Attribute {
	return schema.Int64Attribute{Optional: s.user, Computed: s.provider, MarkdownDescription: description}
}

func (s source) flag(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: s.user, Computed: s.provider, MarkdownDescription: description}
}

func (s source) texts(description string) schema.Attribute {
	return schema.ListAttribute{Optional: s.user, Computed: s.provider, ElementType: types.StringType, MarkdownDescription: description}
}

func (s source) labels(description string) schema.Attribute {
	return schema.MapAttribute{Optional: s.user, Computed: s.provider, ElementType: types.StringType, MarkdownDescription: description}
}

func typesOf[A interface{ GetType() attr.Type }](described map[string]A) types.ObjectType {
	of := types.ObjectType{AttrTypes: make(map[string]attr.Type, len(described))}
	for name, attribute := range described {
		of.AttrTypes[name] = attribute.GetType()
	}
	return of
}

func rawType(of attr.Type) tftypes.Type { return of.TerraformType(context.Background()) }

// identityOf is the schema of an identity that is one string.
func identityOf(name, description string) identityschema.Schema {
	return identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		name: identityschema.StringAttribute{RequiredForImport: true, Description: description},
	}}
}

func setIdentity(identity *tfsdk.ResourceIdentity, name string, value tftypes.Value) {
	if identity != nil {
		identity.Raw = object{name: value}.value(tftypes.Object{AttributeTypes: map[string]tftypes.Type{name: tftypes.String}})
	}
}

// importedBy returns the import's id, or the one string of its identity.
func importedBy(id string, identity *tfsdk.ResourceIdentity, name string) string {
	if id == "" && identity != nil {
		return textOf(objectOf(identity.Raw)[name])
	}
	return id
}
