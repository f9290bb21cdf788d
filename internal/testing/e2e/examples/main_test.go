// Package examples_test applies the configurations under examples/ as their guides describe.
package examples_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
