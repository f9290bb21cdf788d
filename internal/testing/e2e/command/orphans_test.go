package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		s := newSite(t).pool("lan", "10.0.0.0/24")
		s.claimNode("prod", "by-command")
		w := testenv.NewWorkspace(t, cli, s.env()...)
		w.Configure(everyKindOfObject)
		w.Write("inner/main.tf", testenv.RequiredProviders+`resource "ipam_prefix" "p" { prefix_length = 28 }`)
		w.Init()
		w.Apply()
		w.ApplyError("-replace=ipam_node_ip.deposed", "-var=fail=true")
		w.Run("taint", "ipam_vip.tainted")
		earlier := saved(t, "earlier.tfstate", w.Run("state", "pull"))
		w.Run("state", "rm", "ipam_node_ip.lost")
		state, shown := filepath.Join(w.Dir, "terraform.tfstate"), w.Run("show", "-json")
		requireText(t, shown, "deposed_key")

		orphans := func(flags ...string) []string { return append([]string{"orphans", "--owner", "prod"}, flags...) }
		requireEqual(t, "by the state file", names(decode[[]claim](t, s.ok(orphans("--json", "--state", state)...))), []string{"lost"})
		piped := s.command(orphans("--json", "--state", "-")...)
		piped.Stdin = strings.NewReader(shown)
		byShow := finish(testenv.Start(t, piped)).require(t, 0, "1 orphan, and 5 claims")
		requireEqual(t, "by show -json", names(decode[[]claim](t, byShow.stdout)), []string{"lost"})
		requireEqual(t, "by two states", s.ok(orphans("--state", state, earlier)...), "")

		whole, err := os.ReadFile(state)
		must(t, err)
		cut := saved(t, "cut.tfstate", string(whole[:len(whole)/2]))
		requireEqual(t, "stdout", s.fails(1, cut+" as a state: it is truncated", orphans("--state", state, "--state", cut)...).stdout, "")
		w.Plan()
		s.fails(1, "it is a plan", orphans("--state", saved(t, "plan.json", w.Run("show", "-json", testenv.PlanFile)))...)

		// The printed line must reach the same store when that was named by a flag.
		lines := strings.Split(strings.TrimSpace(s.ok(orphans("--state", state, "--key-prefix", s.prefix)...)), "\n")
		line := lines[len(lines)-1]
		requireEqual(t, "the line", line, fmt.Sprintf("ipam release %s --key-prefix %s", s.list("--name", "lost")[0].ID, s.prefix))
		s.ok(strings.Fields(line)[1:]...)
		s.requireNames("", "by-command", "deposed", "deposed", "set", "tainted")
	})
}

func TestEncryptedStateIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("lan", "10.0.0.0/24")
	tofu, err := testenv.FindCLI("tofu")
	must(t, err)
	w := testenv.NewWorkspace(t, tofu, s.env()...)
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
	s.fails(1, state+" as a state: it is encrypted", "orphans", "--owner", "prod", "--state", state)
	s.fails(0, "0 orphans", "orphans", "--owner", "prod", "--state", saved(t, "shown.json", w.Run("show", "-json")))
}
