// Package command_test runs the built ipam command against a real Consul.
package command_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
