package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

const everyKindOfObject = `
provider "ipam" { owner = "prod" }

module "inner" { source = "./inner" }

resource "ipam_node_ip" "lost" { name = "lost" }
resource "ipam_vip" "tainted" { name = "tainted" }
resource "ipam_vip_set" "set" { name = "set" }

variable "fail" { default = false }

# A replacement that fails leaves the old object deposed, and the new one tainted.
resource "ipam_node_ip" "deposed" {
  name = "deposed"
  lifecycle { create_before_destroy = true }
  provisioner "local-exec" { command = var.fail ? "exit 1" : "exit 0" }
}

# This sees the lost claim, but does not hold it.
data "ipam_claims" "all" {
  owner      = "prod"
  depends_on = [ipam_node_ip.lost]
}`

func TestOrphansAreWhatNoStateHolds(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t).Pool("lan", "10.0.0.0/24")
		s.ClaimNode("prod", "by-command")
		w := testenv.NewWorkspace(t, cli, s.Env()...)
		w.Configure(everyKindOfObject)
		w.Write("inner/main.tf", testenv.RequiredProviders+`resource "ipam_prefix" "p" { prefix_length = 28 }`)
		w.Init()
		w.Apply()
		w.ApplyError("-replace=ipam_node_ip.deposed", "-var=fail=true")
		w.Run("taint", "ipam_vip.tainted")
		earlier := site.Saved(t, "earlier.tfstate", w.Run("state", "pull"))
		w.Run("state", "rm", "ipam_node_ip.lost")
		state, shown := filepath.Join(w.Dir, "terraform.tfstate"), w.Run("show", "-json")
		require.Text(t, shown, "deposed_key")

		orphans := func(flags ...string) []string { return append([]string{"orphans", "--owner", "prod"}, flags...) }
		require.Equal(t, "by the state file", site.Names(require.JSON[[]site.Listed](t, s.OK(orphans("--json", "--state", state)...))), []string{"lost"})
		piped := s.Command(orphans("--json", "--state", "-")...)
		piped.Stdin = strings.NewReader(shown)
		byShow := site.Run(t, piped).Require(t, 0, "1 orphan, and 5 claims")
		require.Equal(t, "by show -json", site.Names(require.JSON[[]site.Listed](t, byShow.Stdout)), []string{"lost"})
		require.Equal(t, "by two states", s.OK(orphans("--state", state, earlier)...), "")

		whole, err := os.ReadFile(state)
		require.NoError(t, err)
		cut := site.Saved(t, "cut.tfstate", string(whole[:len(whole)/2]))
		require.Equal(t, "stdout", s.Exits(1, cut+" as a state: it is truncated", orphans("--state", state, "--state", cut)...).Stdout, "")
		w.Plan()
		s.Exits(1, "it is a plan", orphans("--state", site.Saved(t, "plan.json", w.Run("show", "-json", testenv.PlanFile)))...)

		// The printed line must reach the same store when that was named by a flag.
		lines := strings.Split(strings.TrimSpace(s.OK(orphans("--state", state, "--key-prefix", s.Prefix)...)), "\n")
		line := lines[len(lines)-1]
		require.Equal(t, "the line", line, fmt.Sprintf("ipam release %s --key-prefix %s", s.List("--name", "lost")[0].ID, s.Prefix))
		s.OK(strings.Fields(line)[1:]...)
		s.RequireNames("", "by-command", "deposed", "deposed", "set", "tainted")
	})
}

func TestEncryptedStateIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	tofu, err := testenv.FindCLI("tofu")
	require.NoError(t, err)
	w := testenv.NewWorkspace(t, tofu, s.Env()...)
	w.Configure(`
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "only for this one test"
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
  }
}
resource "ipam_node_ip" "n" { owner = "prod" }`)
	w.Init()
	w.Apply()
	state := filepath.Join(w.Dir, "terraform.tfstate")
	s.Exits(1, state+" as a state: it is encrypted", "orphans", "--owner", "prod", "--state", state)
	s.Exits(0, "0 orphans", "orphans", "--owner", "prod", "--state", site.Saved(t, "shown.json", w.Run("show", "-json")))
}
