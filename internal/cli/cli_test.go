package cli

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// session runs commands in this process, on an embedded store of its own.
type session struct {
	t      *testing.T
	file   string
	screen screen
}

// newSession makes a pool of each definition, given as the inside of its JSON object.
func newSession(t *testing.T, pools ...string) *session {
	t.Helper()
	dir := t.TempDir()
	s := &session{t: t, file: filepath.Join(dir, "ipam.db")}
	for _, pool := range pools {
		export := `{"ipam_export":1}` + "\n" + `{"pool":{"uid":"` + strings.ToLower(rand.Text()) + `","address_space":"default",` + pool + "}}\n" + `{"end":{"pools":1,"claims":0}}`
		if err := os.WriteFile(filepath.Join(dir, "export"), []byte(export), 0o600); err != nil {
			t.Fatal(err)
		}
		s.ok("import " + filepath.Join(dir, "export"))
	}
	s.ok("recover --finish --yes")
	return s
}

func (s *session) run(args ...string) (stdout, stderr string, code int) {
	s.t.Setenv("IPAM_FILE", s.file)
	var out, errs strings.Builder
	a := newApp(nil, &out, &errs)
	a.screen = s.screen
	code = a.execute(s.t.Context(), "1.2.3", args)
	return out.String(), errs.String(), code
}

func (s *session) ok(line string) string {
	s.t.Helper()
	stdout, stderr, code := s.run(strings.Fields(line)...)
	if code != exitDone {
		s.t.Fatalf("ipam %s: exit code %d\n%s", line, code, stderr)
	}
	return stdout
}

func (s *session) shows(line, want string) {
	s.t.Helper()
	if got := s.ok(line); got != strings.TrimPrefix(want, "\n") {
		s.t.Errorf("ipam %s:\n%s\nwant:%s", line, got, want)
	}
}

func TestWrongUsageExitsWithTwoAndChangesNothing(t *testing.T) {
	s := newSession(t, `"name":"lan","ranges":["10.0.0.0/24"],"roles":["node","vip_set","prefix"]`)
	s.ok("claim node --owner o --name n")
	before := s.ok("export")
	// An _ stands for an empty argument.
	for line, want := range map[string]string{
		"lst":                                "list",
		"list lan":                           "takes only flags",
		"list --owner _":                     "is a shell variable unset",
		"list --kind nodes":                  "not a kind of claim",
		"list --label role":                  "KEY=VALUE",
		"list --label a=1 --label a=2":       "given twice",
		"list --json --csv":                  "not both",
		"list --file _":                      "is a shell variable unset",
		"list --file a --consul-address b":   "both Consul and a file",
		"list --key-prefix a//b":             "not a key prefix",
		"list --timeout 0":                   "above zero",
		"history --since tuesdayish":         "is not a time",
		"whois 10.0.0.1 --at _":              "is a shell variable unset",
		"recover --yes":                      "goes with --finish",
		"recover --start --finish":           "none of the others",
		"release --owners _ --yes":           "is a shell variable unset",
		"release --owner o --owners * --yes": "none of the others",
		"watch --template t":                 "missing [output]",
		"watch --exec true":                  "need --template",
		"serve --listen 8700":                "invalid --listen",
		"map":                                "takes one POOL",
		"map LAN":                            "not a pool name",
		"whois 10.0.0.256":                   "not an IPv4 or IPv6 address",
		"gc --pool _ --yes":                  "is a shell variable unset",
		"release":                            "say what to release",
		"release --name n":                   "say what to release",
		"release _":                          "not the id of a claim",
		"release 10.0.0.1":                   "ipam whois",
		"release --owner o --name _ --yes":   "is a shell variable unset",
		"release --owner o --name --yes":     "that is a flag",
		"release --owner x --owner o --yes":  "only once",
		"release --owner o --yes lan:aaaaaaaaaaaaaaaa":              "not both",
		"renew --owner o --ttl 1500ms":                              "whole number of seconds",
		"claim node --owner o":                                      `"name" not set`,
		"claim node --owner o --name m --ttl _":                     "is a shell variable unset",
		"claim node --owner o --name m --ttl 0":                     "above zero",
		"claim node --owner o --name m --size 2":                    "Only a vip_set",
		"claim node --owner o --name m --within ,":                  "no range",
		"claim node --owner o --name m --restore 10.0.0.5,":         "lacks an address",
		"claim vip_set --owner o --name m --size 0":                 "from 1 to 1024",
		"claim prefix --owner o --name m":                           "needs a prefix length",
		"claim prefix --owner o --name m --cidr 10.0.0.5/28":        "host bits",
		"orphans --owner o":                                         `"state" not set`,
		"reconcile --owner o --yes":                                 "one of --live",
		"reconcile --owner o --live f --every 1m":                   "--every needs --live-command",
		"reconcile --owner o --live-command true --min-age _ --yes": "is a shell variable unset",
	} {
		args := strings.Fields(line)
		for i := range args {
			if args[i] == "_" {
				args[i] = ""
			}
		}
		if stdout, stderr, code := s.run(args...); code != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("ipam %s: want exit code 2 and %q, got %d:\n%s%s", line, want, code, stdout, stderr)
		}
	}
	if after := s.ok("export"); after != before {
		t.Errorf("the store changed to:\n%s", after)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	s := newSession(t, `"name":"lan","ranges":["10.0.0.0/24"]`)
	s.shows("--version", "ipam version 1.2.3\n")
	for line, want := range map[string]string{
		"__complete map l": "lan\n", "__complete gc --pool l": "lan\n", "__complete claim v": "vip_set\n", "__complete reco": "reconcile",
		"completion bash": "__start_ipam", "completion zsh": "#compdef ipam",
	} {
		if got := s.ok(line); !strings.Contains(got, want) {
			t.Errorf("ipam %s: want %q in:\n%s", line, want, got)
		}
	}
}
