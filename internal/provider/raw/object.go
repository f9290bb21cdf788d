package raw

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Values are the values of attributes, by name.
type Values map[string]Value

// Object is a configuration, plan or state. Copies of it share its values.
type Object struct {
	schema *Schema
	values Values
}

// Object copies the attributes of a value. Those of a null or unknown value are all null.
func (s *Schema) Object(v Value) Object {
	o := Object{s, make(Values, len(s.attributes))}
	maps.Copy(o.values, AsMap(v))
	return o
}

// New returns an object with the values, and null for all else.
func (s *Schema) New(values Values) Object {
	o := s.Object(Value{})
	o.SetAll(values)
	return o
}

// Has reports whether the schema has such an attribute.
func (o Object) Has(name string) bool { return o.schema.wire().AttributeTypes[name] != nil }

func (o Object) typeOf(name string) tftypes.Type {
	if !o.Has(name) {
		panic(fmt.Sprintf("the schema has no attribute %q", name))
	}
	return o.schema.wire().AttributeTypes[name]
}

// Get returns an attribute's value.
func (o Object) Get(name string) Value {
	if value, ok := o.values[name]; ok {
		return value
	}
	return tftypes.NewValue(o.typeOf(name), nil)
}

// Set gives an attribute a value.
func (o Object) Set(name string, value Value) {
	o.typeOf(name)
	o.values[name] = value
}

// SetAll is Set for each of the values.
func (o Object) SetAll(values Values) {
	for name, value := range values {
		o.Set(name, value)
	}
}

// SetNull makes an attribute null.
func (o Object) SetNull(name string) { o.values[name] = tftypes.NewValue(o.typeOf(name), nil) }

// SetUnknown leaves an attribute to the apply.
func (o Object) SetUnknown(name string) {
	o.values[name] = tftypes.NewValue(o.typeOf(name), tftypes.UnknownValue)
}

// IsSet reports whether an attribute is known and not null.
func (o Object) IsSet(name string) bool { return IsSet(o.Get(name)) }

// IsKnown reports whether no part of the attributes is unknown.
func (o Object) IsKnown(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !o.Get(name).IsFullyKnown() })
}

// String returns a string attribute, which is empty when null or unknown.
func (o Object) String(name string) string { return AsString(o.Get(name)) }

// Same reports whether an attribute is known, and means the same, in both objects.
func (o Object) Same(name string, other Object) bool {
	equal := o.schema.attributes[name].Equal
	return o.IsKnown(name) && other.IsKnown(name) && (o.Get(name).Equal(other.Get(name)) || (equal != nil && equal(name, o, other)))
}

// IsNone reports whether an attribute is null, or means the same as null.
func (o Object) IsNone(name string) bool { return o.Same(name, Object{schema: o.schema}) }

// Value returns the object as Terraform takes it.
func (o Object) Value() Value {
	all := make(map[string]Value, len(o.schema.attributes))
	for name := range o.schema.attributes {
		all[name] = o.Get(name)
	}
	return tftypes.NewValue(o.schema.wire(), all)
}

// Refresh takes what the store says, keeping the state's spelling wherever both mean the same.
func (o Object) Refresh(stored Object) {
	for name, attribute := range o.schema.attributes {
		if attribute.Equal == nil || !o.Same(name, stored) {
			o.values[name] = stored.Get(name)
		}
	}
}

// Complete takes what a plan left unknown from the result. All that the plan knew stays,
// as Terraform demands, even if the store has changed meanwhile.
func (o Object) Complete(result Object) Value {
	for name, value := range o.values {
		if !value.IsFullyKnown() {
			o.values[name] = completed(value, result.Get(name))
		}
	}
	return o.Value()
}

// completed keeps the known elements of a map.
func completed(planned, result Value) Value {
	if _, isMap := planned.Type().(tftypes.Map); !isMap || !planned.IsKnown() {
		return result
	}
	elements := maps.Clone(AsMap(result))
	for key, element := range AsMap(planned) {
		if element.IsKnown() {
			elements[key] = element
		}
	}
	return tftypes.NewValue(planned.Type(), elements)
}
