// Package recovery_test takes stores back in time, and brings their claims back.
package recovery_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
