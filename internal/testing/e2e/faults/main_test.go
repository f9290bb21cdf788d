// Package faults_test aims single faults at the service, the command and both CLIs.
package faults_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// withLAN returns a site with the pool "lan".
func withLAN(t *testing.T) *site.Site {
	t.Helper()
	return site.New(t).Pool("lan", "10.0.0.0/24")
}
