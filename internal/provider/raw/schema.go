// Package raw lets resources work on Terraform's own values, in place of the framework's
// structs, validators and plan modifiers. Those run by reflection, attribute by attribute,
// at many times the cost of one pass over the object, and would need a struct for each of
// the resources that share a lifecycle here.
//
// A Schema lists attributes, each with its type and its equality. An Object is a
// configuration, plan or state of that schema, and panics on a name that the schema lacks.
// A Plan builds what ModifyPlan returns. The package knows nothing about addresses.
package raw

import (
	"context"
	"maps"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Mode says who gives an attribute its value.
type Mode uint8

// The modes. Optional and Computed combine.
const (
	Required Mode = 1 << iota
	Optional
	Computed
	Sensitive
)

// Equality reports whether two known values of the named attribute differ only in spelling.
type Equality func(name string, a, b Object) bool

// Type is an attribute's type. Without Equal, only identical values are the same.
type Type struct {
	Of    attr.Type
	Equal Equality
	// Nested describes the attributes of an object, or of a list's objects, that users write.
	Nested *Schema
}

// The plain types.
var (
	String     = Type{Of: types.StringType}
	Number     = Type{Of: types.NumberType}
	Integer    = Type{Of: types.Int64Type}
	Bool       = Type{Of: types.BoolType}
	StringList = ListOf(String)
	StringMap  = MapOf(String)
)

// ListOf is the type of a list of elements.
func ListOf(element Type) Type {
	return Type{Of: types.ListType{ElemType: element.Of}, Nested: element.Nested}
}

// MapOf is the type of a map of elements.
func MapOf(element Type) Type { return Type{Of: types.MapType{ElemType: element.Of}} }

// With returns the type with an equality.
func (t Type) With(equal Equality) Type {
	t.Equal = equal
	return t
}

// Unknown is a value of the type that only the apply will know.
func (t Type) Unknown() Value { return tftypes.NewValue(t.wire(), tftypes.UnknownValue) }

func (t Type) wire() tftypes.Type { return t.Of.TerraformType(context.Background()) }

// Attribute is one entry of a schema.
type Attribute struct {
	Type
	mode        Mode
	description string
}

// Attr returns an attribute of the type.
func (t Type) Attr(mode Mode, description string) Attribute { return Attribute{t, mode, description} }

// Attributes are attributes by name.
type Attributes map[string]Attribute

// Schema is the attributes of one kind of object. It is immutable.
type Schema struct {
	attributes Attributes
	// wire is made on first use, since every start of the binary builds every schema.
	wire func() tftypes.Object
}

// NewSchema joins groups of attributes. A later one replaces an earlier one of its name.
func NewSchema(groups ...Attributes) *Schema {
	s := &Schema{attributes: Attributes{}}
	for _, group := range groups {
		maps.Copy(s.attributes, group)
	}
	s.wire = sync.OnceValue(func() tftypes.Object { return s.Type().wire().(tftypes.Object) })
	return s
}

// Type is the type of the schema's objects, to nest them in another schema.
func (s *Schema) Type() Type {
	of := types.ObjectType{AttrTypes: map[string]attr.Type{}}
	for name, attribute := range s.attributes {
		of.AttrTypes[name] = attribute.Of
	}
	return Type{Of: of, Nested: s}
}

// Describe returns the attributes for the framework. A is the Attribute of any of its
// schema packages, which are all the same interface.
func Describe[A any](s *Schema) map[string]A {
	all := make(map[string]A, len(s.attributes))
	for name, attribute := range s.attributes {
		all[name] = attribute.describe().(A)
	}
	return all
}

func (a Attribute) describe() schema.Attribute {
	required, optional, computed, text := a.mode&Required != 0, a.mode&Optional != 0, a.mode&Computed != 0, a.description
	isNested := a.Nested != nil && !computed
	switch of := a.Of.(type) {
	case types.ListType:
		if isNested {
			nested := schema.NestedAttributeObject{Attributes: Describe[schema.Attribute](a.Nested)}
			return schema.ListNestedAttribute{Required: required, Optional: optional, MarkdownDescription: text, NestedObject: nested}
		}
		return schema.ListAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text, ElementType: of.ElemType}
	case types.ObjectType:
		if isNested {
			return schema.SingleNestedAttribute{Required: required, Optional: optional, MarkdownDescription: text, Attributes: Describe[schema.Attribute](a.Nested)}
		}
		return schema.ObjectAttribute{Optional: optional, Computed: computed, MarkdownDescription: text, AttributeTypes: of.AttrTypes}
	case types.MapType:
		return schema.MapAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text, ElementType: of.ElemType}
	case basetypes.BoolType:
		return schema.BoolAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text}
	case basetypes.Int64Type:
		return schema.Int64Attribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text}
	case basetypes.NumberType:
		return schema.NumberAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text}
	}
	return schema.StringAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: text, Sensitive: a.mode&Sensitive != 0}
}
