package raw

import (
	"fmt"
	"math/big"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Value is a Terraform value, which may be null or unknown.
type Value = tftypes.Value

// IsSet reports whether a value is known and not null.
func IsSet(v Value) bool { return v.IsKnown() && !v.IsNull() }

// as returns the Go value of a known value, and the zero value for null and unknown.
func as[T any](v Value) (value T) {
	if IsSet(v) {
		if err := v.As(&value); err != nil {
			panic(fmt.Sprintf("a value does not match its schema: %v", err))
		}
	}
	return value
}

// These return a value as its Go type, and the zero value for null and unknown.
var (
	AsString = as[string]
	AsBool   = as[bool]
	AsList   = as[[]Value]
	AsMap    = as[map[string]Value]
)

// AsBigInt returns a number that is set, and whether it is whole.
func AsBigInt(v Value) (*big.Int, bool) {
	number := as[big.Float](v)
	n, _ := number.Int(nil)
	return n, number.IsInt()
}

// AsInteger returns a whole number, and 0 for null and unknown.
func AsInteger(v Value) int64 {
	number := as[big.Float](v)
	integer, _ := number.Int64()
	return integer
}

// Flag is a bool.
func Flag(b bool) Value { return tftypes.NewValue(tftypes.Bool, b) }

// TrueOrNull is null for false.
func TrueOrNull(b bool) Value {
	if !b {
		return tftypes.NewValue(tftypes.Bool, nil)
	}
	return Flag(true)
}

// Int is a whole number.
func Int[T ~int | ~int64 | ~uint16](n T) Value { return tftypes.NewValue(tftypes.Number, int64(n)) }

// BigInt keeps every digit, which a float of the default precision would round.
func BigInt(n *big.Int) Value {
	return tftypes.NewValue(tftypes.Number, new(big.Float).SetPrec(512).SetInt(n))
}

// Literal is a string, even an empty one.
func Literal(s string) Value { return tftypes.NewValue(tftypes.String, s) }

// Text is null for the empty string.
func Text[T ~string](s T) Value {
	if s == "" {
		return tftypes.NewValue(tftypes.String, nil)
	}
	return Literal(string(s))
}

// Printed is null for the zero value.
func Printed[T interface {
	comparable
	fmt.Stringer
}](value T) Value {
	if value == *new(T) {
		return Text("")
	}
	return Text(value.String())
}

// Timestamp is RFC 3339 in UTC, and null for the zero time.
func Timestamp(t time.Time) Value {
	if t.IsZero() {
		return Text("")
	}
	return Text(t.UTC().Format(time.RFC3339))
}

// List is null for a nil slice.
func List[T any](element Type, items []T, convert func(T) Value) Value {
	of := tftypes.List{ElementType: element.wire()}
	if items == nil {
		return tftypes.NewValue(of, nil)
	}
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return tftypes.NewValue(of, values)
}

// Map is null for a nil map.
func Map[T any](element Type, items map[string]T, convert func(T) Value) Value {
	of := tftypes.Map{ElementType: element.wire()}
	if items == nil {
		return tftypes.NewValue(of, nil)
	}
	values := make(map[string]Value, len(items))
	for key, item := range items {
		values[key] = convert(item)
	}
	return tftypes.NewValue(of, values)
}

// Itself converts nothing, for a List or Map of values.
func Itself(v Value) Value { return v }
