package faults_test

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// memoryCapKiB bounds the heap of each process. Only Linux enforces it.
const memoryCapKiB = 512 << 10

// refusedUnderCap runs a command that must fail, and returns its errors. It logs the
// processor time, which unlike the time on the clock does not depend on the machine's load.
func refusedUnderCap(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	capped := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d; exec "$@"`, memoryCapKiB), "sh"}, cmd.Args...)...)
	capped.Dir, capped.Env = cmd.Dir, cmd.Env
	process := testenv.Start(t, capped)
	if process.Wait() == nil {
		t.Fatalf("it succeeded:\n%.500s", process.Stdout())
	}
	t.Logf("refused after %s of processor time", (capped.ProcessState.UserTime() + capped.ProcessState.SystemTime()).Round(time.Millisecond))
	return testenv.Unwrap(process.Stderr())
}

func repeated(count int, item func(i int) string) (items []string) {
	for i := range count {
		items = append(items, item(i))
	}
	return items
}

func nthAddress(i int) string {
	return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}).String()
}

func TestCommandRefusesWhatIsPastALimit(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	for name, c := range map[string]struct {
		args  []string
		limit string
	}{
		"set":         {[]string{"vip_set", "--size", "1025"}, "1 to 1024"},
		"huge set":    {[]string{"vip_set", "--size", "2000000000"}, "1 to 1024"},
		"list":        {[]string{"node", "--within", strings.Join(repeated(1025, nthAddress), ",")}, "limit is 1024"},
		"labels":      {append(repeated(65, func(i int) string { return fmt.Sprintf("--label=k%d=v", i) }), "node"), "limit is 64 labels"},
		"label bytes": {[]string{"node", "--label", "k=" + strings.Repeat("v", 8192)}, "8192 bytes"},
		"owner":       {[]string{"node", "--owner", strings.Repeat("o", 254)}, "limit is 253"},
		"name":        {[]string{"node", "--name", strings.Repeat("n", 254)}, "limit is 253"},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"claim"}, c.args...)
			for _, flag := range []string{"owner", "name"} {
				if flag != name {
					args = append(args, "--"+flag, "a")
				}
			}
			require.Text(t, refusedUnderCap(t, s.Command(args...)), c.limit)
		})
	}
	if requests := s.Proxy.Requests(); requests > 0 {
		t.Errorf("the refusals took %d requests", requests)
	}
}

func TestValidationRefusesWhatIsPastALimit(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		list := `["` + strings.Join(repeated(1025, nthAddress), `", "`) + `"]`
		subnets := strings.Join(repeated(1025, func(i int) string { return fmt.Sprintf(`{ cidr = "%s/32" }`, nthAddress(i)) }), ", ")
		w := testenv.NewWorkspace(t, cli)
		w.Configure(fmt.Sprintf(`
			resource "ipam_pool" "large" {
			  name    = "large"
			  ranges  = %s
			  exclude = %s
			}
			resource "ipam_pool" "subnets" {
			  name    = "subnets"
			  subnets = [%s]
			}
			resource "ipam_vip_set" "huge" {
			  owner = "a"
			  size  = 2000000000
			}`, list, list, subnets))
		w.Init()
		require.Text(t, refusedUnderCap(t, w.Command("validate")),
			"1025 entries in ranges", "1025 entries in exclude", "1025 entries in subnets", "2000000000")
	})
}

// exportOf writes an export with pools of one address each, the first of them a /8 with claims.
func exportOf(t *testing.T, pools, claims int) string {
	t.Helper()
	text := bytes.NewBufferString(`{"ipam_export":1}` + "\n")
	for p := range pools {
		ranges := fmt.Sprintf("fd00::%x", p)
		if p == 0 {
			ranges = "10.0.0.0/8"
		}
		fmt.Fprintf(text, `{"pool":{"name":"p%d","uid":"u","address_space":"default","ranges":[%q]}}`+"\n", p, ranges)
		for c := 0; p == 0 && c < claims; c++ {
			serial := base32.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64([]byte{1, 1}, uint64(c)))
			fmt.Fprintf(text, `{"claim":{"id":"p0:%s","kind":"node","owner":"a","addresses":["%s/32"],"made_by":"terraform","touched_at":"2026-01-01T00:00:00Z"}}`+"\n",
				strings.ToLower(serial), nthAddress(c+1))
		}
	}
	fmt.Fprintf(text, `{"end":{"pools":%d,"claims":%d}}`+"\n", pools, claims)
	path := filepath.Join(t.TempDir(), "export.jsonl")
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func TestImportRefusesWhatIsPastALimit(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "ipam.db")
	env := []string{connect.FileVariable + "=" + file}
	require.Text(t, refusedUnderCap(t, site.Command(t, env, "import", exportOf(t, model.MaxPools+1, 0))), "at most 5000 pools")
	require.Text(t, refusedUnderCap(t, site.Command(t, env, "import", exportOf(t, 1, model.MaxClaims+1))), "at most 250000 claims")
	if _, err := os.Stat(file); err == nil {
		t.Error("a refused import wrote to the store")
	}
}
