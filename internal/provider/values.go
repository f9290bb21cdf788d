package provider

import (
	"fmt"
	"math/big"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// object holds the attributes of a configuration, plan or state. Working on raw values lets
// four resources share one lifecycle, and skips the framework's reflection, which would cost
// more than the claim itself.
type object map[string]tftypes.Value

var (
	textListType = tftypes.List{ElementType: tftypes.String}
	labelsType   = tftypes.Map{ElementType: tftypes.String}
)

// objectOf returns a copy of a value's attributes, which is empty for null and unknown.
func objectOf(v tftypes.Value) object {
	own := object{}
	for name, value := range as[map[string]tftypes.Value](v) {
		own[name] = value
	}
	return own
}

// as returns the Go value of a known value, and the zero value for null and unknown.
func as[T any](v tftypes.Value) (value T) {
	if isSet(v) {
		if err := v.As(&value); err != nil {
			panic(fmt.Sprintf("a value does not match its schema: %v", err))
		}
	}
	return value
}

func isSet(v tftypes.Value) bool { return v.IsKnown() && !v.IsNull() }

func textOf(v tftypes.Value) string              { return as[string](v) }
func elementsOf(v tftypes.Value) []tftypes.Value { return as[[]tftypes.Value](v) }

func integerOf(v tftypes.Value) int64 {
	number := as[big.Float](v)
	integer, _ := number.Int64()
	return integer
}

// value returns the object as the given type, with null for the attributes that it lacks.
func (o object) value(of tftypes.Type) tftypes.Value {
	types := of.(tftypes.Object).AttributeTypes
	attributes := make(map[string]tftypes.Value, len(types))
	for name, attributeType := range types {
		if attributes[name] = o[name]; o[name].Type() == nil {
			attributes[name] = null(attributeType)
		}
	}
	return tftypes.NewValue(of, attributes)
}

func null(of tftypes.Type) tftypes.Value    { return tftypes.NewValue(of, nil) }
func unknown(of tftypes.Type) tftypes.Value { return tftypes.NewValue(of, tftypes.UnknownValue) }
func boolean(b bool) tftypes.Value          { return tftypes.NewValue(tftypes.Bool, b) }

func integer[T ~int | ~int64 | ~uint16](n T) tftypes.Value {
	return tftypes.NewValue(tftypes.Number, int64(n))
}

// count keeps every digit: a float of the default precision would round an IPv6 count.
func count(c addrs.Count) tftypes.Value {
	return tftypes.NewValue(tftypes.Number, new(big.Float).SetPrec(512).SetInt(c.Big()))
}

// text is null for the empty string.
func text[T ~string](s T) tftypes.Value {
	if s == "" {
		return null(tftypes.String)
	}
	return tftypes.NewValue(tftypes.String, string(s))
}

// printed is null for the zero value.
func printed[T interface {
	comparable
	fmt.Stringer
}](value T) tftypes.Value {
	var zero T
	if value == zero {
		return text("")
	}
	return text(value.String())
}

func timestamp(t time.Time) tftypes.Value {
	if t.IsZero() {
		return text("")
	}
	return text(t.UTC().Format(time.RFC3339))
}

// listOf is null for a nil slice.
func listOf[T any](element tftypes.Type, items []T, convert func(T) tftypes.Value) tftypes.Value {
	if items == nil {
		return null(tftypes.List{ElementType: element})
	}
	values := make([]tftypes.Value, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return tftypes.NewValue(tftypes.List{ElementType: element}, values)
}

func texts[T any](items []T, convert func(T) tftypes.Value) tftypes.Value {
	return listOf(tftypes.String, items, convert)
}

// labels is null for nil labels.
func labels(l model.Labels) tftypes.Value {
	if l == nil {
		return null(labelsType)
	}
	values := make(map[string]tftypes.Value, len(l))
	for key, value := range l {
		values[key] = tftypes.NewValue(tftypes.String, value)
	}
	return tftypes.NewValue(labelsType, values)
}

// labelsOrEmpty is for facts, which users index without a check for null.
func labelsOrEmpty(l model.Labels) tftypes.Value {
	if l == nil {
		l = model.Labels{}
	}
	return labels(l)
}

func orEmpty[T any](items []T) []T { return append([]T{}, items...) }
