package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-ipam/internal/testing/require"

	"terraform-provider-ipam/internal/testing/testenv"
)

const poolAndNode = `
resource "ipam_pool" "lan" {
  name   = "lan"
  ranges = ["10.0.0.0/24"]
}
resource "ipam_node_ip" "a" { pool = ipam_pool.lan.id }
`

func TestUnknownConfigurationNeverBecomesADefault(t *testing.T) {
	t.Parallel()
	const configuration = `
resource "terraform_data" "late" { input = { file = "ipam.db", owner = "prod", round = %d } }
provider "ipam" {
  file  = terraform_data.late.output.file
  owner = terraform_data.late.output.owner
}` + poolAndNode
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		decoy := filepath.Join(t.TempDir(), "decoy.db")
		w := testenv.NewWorkspace(t, cli, "IPAM_FILE="+decoy)
		w.Configure(fmt.Sprintf(configuration, 1))
		w.Init()
		require.Text(t, w.Apply(), "owner = (known after apply)", "3 added")
		w.Configure(fmt.Sprintf(configuration, 2))
		require.Text(t, w.RunError("plan"), "Store is not known yet")
		if _, err := os.Stat(decoy); err == nil {
			t.Fatal("the environment's store was used")
		}
	})
}

func TestUsualMistakesInTheProviderBlock(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t, testenv.CLIs(t)[1])
	w.Configure(poolAndNode)
	w.Init()
	nobody := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	for block, says := range map[string][]string{
		`file = "ipam.db"`: {"Missing owner", `provider "ipam"`},
		"owner = \"a\"\nfile = \"ipam.db\"\nconsul = {}":                {"Both Consul and a file"},
		"owner = \"a\"\nconsul = { address = \"\" }":                    {"address is empty"},
		fmt.Sprintf("owner = \"a\"\nconsul = { address = %q }", nobody): {"Cannot use Consul at http://" + nobody, "never answered", "connection refused"},
	} {
		w.Configure("provider \"ipam\" {\n" + block + "\n}" + poolAndNode)
		require.Text(t, w.ApplyError(), says...)
	}
	if _, err := os.Stat(filepath.Join(w.Dir, "ipam.db")); err == nil {
		t.Fatal("a failed plan made the store's file")
	}
}

func TestTerraformsLogHasTheProvidersLines(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	w := testenv.NewWorkspace(t, testenv.CLIs(t)[0], "TF_LOG=trace", "TF_LOG_PATH="+log, "IPAM_FILE=ipam.db")
	w.Configure(`provider "ipam" { owner = "a" }` + poolAndNode)
	w.Init()
	w.Apply()
	require.Text(t, string(require.Must(os.ReadFile(log))), "committed:", "@module=ipam", "@module=sdk.framework")
}
