package inputs

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

var inventoryTime = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func autoscaledNode(name, address string) model.Claim {
	return model.Claim{
		Spec: model.Spec{Kind: model.KindNode, Owner: "prod", Name: name}, MadeBy: model.MadeByCommand,
		Blocks: []netip.Prefix{addrs.Host(netip.MustParseAddr(address))}, TouchedAt: inventoryTime.Add(-time.Hour),
	}
}

// missingFrom returns the names of the claims that an inventory would free.
func missingFrom(text string, claims ...model.Claim) (names []string, err error) {
	inventory, err := ReadInventory("live.txt", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	verdict, err := model.Reconciliation{MinAge: model.DefaultMinAge, AllowEmpty: true}.Judge(slices.Clone(claims), inventory, inventoryTime)
	for _, c := range verdict.Missing {
		names = append(names, c.Name)
	}
	return names, err
}

var fourNodes = []model.Claim{
	autoscaledNode("büro-1", "10.0.0.1"), autoscaledNode("w2", "10.0.0.2"), autoscaledNode("w3", "fd00::a"), autoscaledNode("gone", "10.0.0.4"),
}

func TestInventoryAsPeopleSaveIt(t *testing.T) {
	const clean = "büro-1\n10.0.0.2\nfd00::a\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order marks":  "\ufeffbüro-1\n\ufeff10.0.0.2\nfd00::a",
		"UTF-16":            utf16,
		"spaces and blanks": "\n\n  büro-1\u00a0\n\t10.0.0.2 \n \nfd00::a\u200b\n\n",
		"comments":          "# caf\xe9, all of them\nbüro-1 # first, of three\n10.0.0.2\t#x\n#gone\n# 10.0.0.4\nfd00::a\n",
		"case and accents":  "BU\u0308RO-1\n10.0.0.2\nFD00::A\n",
		"spellings":         "büro-1\n10.0.0.2/24\n[fd00:0000:0:0:0:0:0:000a]/64\n",
		"quotes":            "\"büro-1\"\n'10.0.0.2' # x\n\"fd00::a\"\n",
		"header":            "NAME\n" + clean,
		"full names":        "büro-1.example.com.\nnode/w2\n/dc1/vm/W3.lan\ngone-2\nx.gone\n",
	} {
		if missing, err := missingFrom(text, fourNodes...); err != nil || !slices.Equal(missing, []string{"gone"}) {
			t.Errorf("%s: missing %q, error %v", name, missing, err)
		}
	}
}

func TestInventoryRefusesWhatCouldBeMisread(t *testing.T) {
	for _, line := range []string{
		"w2 running", "w2\t10.0.0.2", "w2,10.0.0.2", "w2;x", "|w2|", "- w2", `"w2",`, `["w2"]`, `"w2`, "name=w2", "w2:", "w2#x", "w*", "w2…", "w...",
		"10.0.0.02", "10.0.0", "10.0.0.2.", "10.0.0.2:22", "10.0.0.2-10.0.0.9", "10.0.0.0/24", "fd00::/64", "10.0.0.2/33", "10.0.0.2/eth0",
		"fd00::a%eth0", "::ffff:10.0.0.2", "null", "<none>", "N/A", "-", `""`, "\x1b[32mw2\x1b[0m", "w\x002\x00", "b\xfcro-1", "w\u20112", "w\u200b2",
		strings.Repeat("w", 300),
	} {
		missing, err := missingFrom("w3\n\n"+line+"\n", fourNodes...)
		if !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), "Line 3 of live.txt") || missing != nil {
			t.Errorf("%q: missing %q, error %v", line, missing, err)
		}
	}
}

func TestInventoryMatchesNames(t *testing.T) {
	for _, c := range []struct {
		claim, line string
		live        bool
	}{
		{"w1.eu.example.com", "w1", true},
		{"w1.eu.example.com", "W1.EU", true},
		{"w1.eu.example.com", "w1.us.example.com", false},
		{"pool-a/w1", "w1", true},
		{"w1", "w10", false},
		{"w10", "w1", false},
		{"web 1", "Web 1 # named with a space", true},
		{"#1", "#1", true},
		{"null", "null", true},
		{"10.9.9.9", `"10.9.9.9" # named by its public address`, true},
	} {
		if missing, err := missingFrom(c.line, autoscaledNode(c.claim, "10.0.0.1")); err != nil || (missing == nil) != c.live {
			t.Errorf("claim %q, line %q: missing %q, error %v", c.claim, c.line, missing, err)
		}
	}
}

func TestInventorySparesRecentClaims(t *testing.T) {
	atLimit, later := autoscaledNode("at-limit", "10.0.0.1"), autoscaledNode("later", "10.0.0.2")
	atLimit.TouchedAt = inventoryTime.Add(-30 * time.Minute)
	later.TouchedAt = atLimit.TouchedAt.Add(time.Second)
	if missing, err := missingFrom("", atLimit, later); err != nil || !slices.Equal(missing, []string{"at-limit"}) {
		t.Errorf("missing %q, error %v", missing, err)
	}
}

func TestInventoryLimits(t *testing.T) {
	for _, text := range []string{strings.Repeat("\n", maxInventoryLines+1), strings.Repeat("w", maxInventoryBytes+1)} {
		if _, err := missingFrom(text); !errors.Is(err, model.ErrLimit) {
			t.Errorf("%d bytes: error %v", len(text), err)
		}
	}
}

// Whatever stands around it, a claim whose name has a line of its own is never missing.
func FuzzReadInventory(f *testing.F) {
	f.Add("# machines\r\n10.0.0.2/24\n", "w1", "\"w2\" # x")
	f.Add("", "a/b.c.", "fd00::1")
	f.Fuzz(func(t *testing.T, before, name, after string) {
		if name == "" || model.CheckText("name", name) != nil {
			return
		}
		text := "\n" + before + "\n" + name + "\n" + after
		if missing, _ := missingFrom(text, autoscaledNode(name, "10.0.0.1")); missing != nil {
			t.Fatalf("%q is missing from %q", name, text)
		}
	})
}
