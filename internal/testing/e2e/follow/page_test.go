package follow_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

const day = 24 * time.Hour

func TestOneSearchSaysWhoHasAnAddressAndWhoHadIt(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		page := serve(s)
		page.shows("/", "There are no pools yet")
		s.Pool("lan", "10.0.0.0/24", func(d *model.Definition) {
			d.Subnets = []model.Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: netip.MustParseAddr("10.0.0.1")}}
		})
		s.Advance(2 * day)
		s.ClaimNode("red", "old-db", "--address", "10.0.0.7")
		weekday := s.Clock.Now().Weekday().String()
		s.Advance(2 * day)
		s.OK("release", "--owner", "red", "--name", "old-db")
		page.shows("/search?q=10.0.0.7", "but resting")
		s.Advance(2 * day)
		s.ClaimNode("blue", "new-db", "--address", "10.0.0.7", "--label", "role=Database")

		text := page.shows("/search?q=10.0.0.7/24+"+weekday, "Held by blue as new-db", "red held it as old-db.")
		if !regexp.MustCompile(`blue new-db \w+ \d+ \w+, [\d:]+ now red old-db [^ ]+ .* released History`).MatchString(text) {
			t.Errorf("want both holders, the latest first:\n%s", text)
		}
		for query, want := range map[string]string{
			"10.0.0.7&at=3d":      "red held it as old-db.",
			"10.0.0.7&at=1d":      "nobody held it",
			"10.0.0.7&at=30d":     "cannot say who held",
			"10.0.0.7&at=soonish": "is not a time",
			"10.0.0.1":            "is a gateway of",
			"10.9.9.9":            "is in no pool",
			"10.0.0.256":          "is not an IPv4 or IPv6 address",
			"10.0.0.0/28":         "10.0.0.7 new-db blue node lan held",
			"NEW-":                "10.0.0.7 new-db blue node lan held",
			"role%3Ddatabase":     "10.0.0.7 new-db blue node lan held",
			s.List()[0].ID:        "10.0.0.7 new-db blue node lan held",
			"red":                 "released 10.0.0.7 old-db red lan",
			"10.0.0.64/28":        "Pools Pool Ranges",
			"green":               "Nothing matches",
		} {
			require.Text(t, page.text("/search?q="+query), want)
		}
		require.Equal(t, "an unknown pool", page.get("/pools/wan").status, http.StatusNotFound)
	})
}

func TestThePoolThatFillsNextComesFirst(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("fuller", "10.0.0.1-10.0.0.10").Pool("growing", "10.1.0.1-10.1.0.100", func(d *model.Definition) {
		d.Quotas = []model.Quota{{Owners: "team-*", Each: new(addrs.CountOf(20)), Total: new(addrs.CountOf(50))}}
	})
	s.Fill("fuller", "old", 9)
	for n := range 6 {
		s.Fill("growing", fmt.Sprint("team-", n), 5)
		s.Advance(day)
	}
	page := serve(s)
	page.shows("/", "Filling next growing IPv4 Full in 14 days 70 of 100 free +5 a day fuller IPv4 Not growing")
	page.shows("/pools/growing", "team-* 50 in total 60% all of them 30", "team-* 20 each 25% team-0 5", "30 of 100 in use")
}

func TestLongListsArePaged(t *testing.T) {
	t.Parallel()
	page := serve(site.OnFile(t).Pool("lan", "10.0.0.0/24").Fill("lan", "o", 230))
	page.shows("/claims?owner=o", "1–100 of 230")
	seen := map[string]bool{}
	for path := "?pool=lan"; ; {
		body := page.get("/claims" + path).body
		for _, address := range regexp.MustCompile(`>10\.0\.0\.\d+<`).FindAllString(body, -1) {
			seen[address] = true
		}
		next := regexp.MustCompile(`rel="next" href="([^"]+)"`).FindStringSubmatch(body)
		if next == nil {
			break
		}
		path = strings.ReplaceAll(next[1], "&amp;", "&")
	}
	require.Equal(t, "claims on all pages", len(seen), 230)
	page.shows("/history?page=99999999999", "201–231 of 231")
}

func TestThePageSaysWhenItCannotBeBelieved(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24").Pool("wan", "10.1.0.0/24").Fill("lan", "prod", 1)
	s.SetHook(storeAway)
	page := serve(s)
	page.shows("/", "The store cannot be read")
	require.Equal(t, "the status with nothing to show", page.get("/").status, http.StatusServiceUnavailable)

	s.SetHook(shortWaits)
	page.shows("/claims", "n0 prod")
	s.SetHook(storeAway)
	page.shows("/search?q=10.0.0.1", "The store is away. This is how it was on", "Held by prod")
	page.shows("/metrics", "ipam_store_up 0", `ipam_pool_claims{pool="lan"} 1`)

	s.SetHook(shortWaits)
	s.OK("recover", "--start")
	if text := page.shows("/owners", "Recovering: lan, wan", "ipam recover --finish --yes"); strings.Contains(text, "is away") {
		t.Error(text)
	}
	s.OK("recover", "--finish", "--yes")

	_, err := s.Agent.Client().KV().Put(&api.KVPair{Key: s.Prefix + "/ledgers/wan/head", Value: []byte("{")}, nil)
	require.NoError(t, err)
	page.shows("/", "Cannot be read: wan", "1 claim")
	page.shows("/metrics", `ipam_pool_readable{pool="wan"} 0`, "ipam_store_up 1", `ipam_pool_recovering{pool="lan"} 0`)
}

func TestCountsMoveOnWhenCoolingEnds(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.1", func(d *model.Definition) { d.ReuseDelay = model.Duration(time.Hour) })
	s.SetHook(shortWaits)
	s.ClaimNode("o", "n")
	s.OK("release", "--owner", "o", "--name", "n")
	page := serve(s)
	page.shows("/metrics", `state="cooling"} 1`)
	s.Advance(2 * time.Hour)
	page.shows("/metrics", `state="free"} 1`)
}

func TestOnlyReadersWithThePasswordAndTheRightHostGetIn(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("secret-pool", "10.0.0.0/24")
	s.ExtraEnv = []string{"IPAM_SERVE_PASSWORD=open sesame"}
	page := serve(s, "--host", "ipam.example.com")
	password := func(text string) func(*http.Request) { return func(r *http.Request) { r.SetBasicAuth("anyone", text) } }
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	right := password("open sesame")
	require.Eventually(t, "the page is there", func() bool { return strings.Contains(page.get("/", right).body, "secret-pool") })
	for _, path := range []string{"/", "/metrics", "/assets/style.css", "/search?q=" + url.QueryEscape("10.0.0.1")} {
		check := func(what string, want int, edits ...func(*http.Request)) {
			got := page.get(path, edits...)
			require.Equal(t, what+" at "+path, got.status, want)
			require.Text(t, got.header.Get("Content-Security-Policy"), "default-src 'none'")
			if want != http.StatusOK && strings.Contains(got.body, "secret-pool") {
				t.Errorf("%s at %s: %s", what, path, got.body)
			}
		}
		check("no password", http.StatusUnauthorized)
		check("a wrong password", http.StatusUnauthorized, password("open"))
		for _, name := range []string{"localhost:9000", "[::1]", "IPAM.example.com:443"} {
			check(name, http.StatusOK, right, host(name))
		}
		for _, name := range []string{"other.example.com", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1"} {
			check(name, http.StatusMisdirectedRequest, right, host(name))
		}
		for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			check(method, http.StatusMethodNotAllowed, right, func(r *http.Request) { r.Method = method })
		}
	}
}

func TestAReadersTokenServesOverHTTPS(t *testing.T) {
	t.Parallel()
	agent := testenv.Consul(t, testenv.WithACLs())
	admin := site.Open(t, connect.Settings{Consul: &connect.Consul{Address: agent.Address, Token: agent.Token}})
	site.CreatePool(t, admin, "lan", "10.0.0.0/24")
	site.Claim(t, admin, site.Node("prod"))
	s := site.On(t, agent, model.DefaultKeyPrefix)
	s.ExtraEnv = []string{"CONSUL_HTTP_TOKEN=" + require.Must(agent.NewToken(site.ExampleFiles(t)["acl/reader.hcl"]))}

	// It lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	save := func(kind string, der []byte) string {
		return site.Saved(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	page := serve(s, "--tls-cert-file", save("CERTIFICATE", lender.Certificate().Raw),
		"--tls-key-file", save("PRIVATE KEY", require.Must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))))
	page.client = lender.Client()
	require.Text(t, page.url, "https://")
	page.shows("/search?q=10.0.0.1+0s", "Held by prod", "prod held it", "claimed 10.0.0.1")
	require.Text(t, s.OK("watch", "--once"), `"owner":"prod"`)
}
