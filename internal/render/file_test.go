package render

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func exampleFile(t *testing.T, name string) *File {
	t.Helper()
	template, err := ReadTemplate(filepath.Join(testenv.Root(t), "examples", "watch", name))
	if err != nil {
		t.Fatal(err)
	}
	return &File{Template: template, Path: filepath.Join(t.TempDir(), "out")}
}

// nodes gives the names 10.0.0.1, 10.0.0.2 and so on, and the first fd00::1 too.
func nodes(names ...string) (claims []model.Claim) {
	for i, name := range names {
		block := addrs.Host(netip.AddrFrom4([4]byte{10, 0, 0, byte(i + 1)}))
		claims = append(claims, model.Claim{ID: model.NewID("lan", model.Serial{}), Spec: model.Spec{Kind: model.KindNode, Name: name}, Blocks: []netip.Prefix{block}})
	}
	claims[0].Blocks = append(claims[0].Blocks, netip.MustParsePrefix("fd00::1/128"))
	return claims
}

func update(t *testing.T, f *File, claims []model.Claim, wantWritten bool, wantErr error) string {
	t.Helper()
	if written, err := f.Update(t.Context(), claims); written != wantWritten || !errors.Is(err, wantErr) {
		t.Fatalf("got %v, %v; want %v, %v", written, err, wantWritten, wantErr)
	}
	content, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestNamesStayTextInEachExample(t *testing.T) {
	long := strings.Repeat(strings.Repeat("a", 60)+".", 4) + "b"
	claims := nodes("web-1", "db.nodes.example.com", "web-1", long, "", "x 10.6.6.6:22 backup #", "bank.example web-1", "$INCLUDE other", "@", "*",
		"a;b", `"${HOME}"`, "-x", "a..b", "web-1.", "a_b", "東京", strings.Repeat("x", 64))
	run := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Env = testenv.Environ("INGRESS=127.0.0.1:8080")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
		return string(output)
	}
	requireLines := func(text, pattern string, want ...string) {
		t.Helper()
		got := regexp.MustCompile("(?m)"+pattern).FindAllString(regexp.MustCompile(`[ \t]+`).ReplaceAllString(text, " "), -1)
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q in:\n%s", got, want, text)
		}
	}

	requireLines(update(t, exampleFile(t, "hosts.tmpl"), claims, true, nil), `^[^#\n].*`,
		"10.0.0.1 web-1", "fd00::1 web-1", "10.0.0.2 db.nodes.example.com", "10.0.0.3 web-1", "10.0.0.4 "+long)

	zone := exampleFile(t, "zone.tmpl")
	update(t, zone, claims, true, nil)
	requireLines(run("named-checkzone", "-i", "none", "-k", "fail", "-D", "nodes.example.com", zone.Path), `^.* IN A.*`,
		"db.nodes.example.com. 60 IN A 10.0.0.2", "web-1.nodes.example.com. 60 IN A 10.0.0.1", "web-1.nodes.example.com. 60 IN A 10.0.0.3",
		"web-1.nodes.example.com. 60 IN AAAA fd00::1")

	members := exampleFile(t, "haproxy-members.cfg.tmpl")
	content := update(t, members, claims, true, nil)
	if servers := regexp.MustCompile(`(?m)^  server [\w.:-]+ (10\.0\.0\.\d+|\[fd00::1\]):30080 check$`).FindAllString(content, -1); len(servers) != len(claims)+1 {
		t.Errorf("want a member for each address, whatever its name:\n%s", content)
	}
	run("haproxy", "-c", "-f", filepath.Join(testenv.Root(t), "examples", "watch", "haproxy.cfg"), "-f", members.Path)
}

func TestSerialRisesWithEachChangeAndOnlyThen(t *testing.T) {
	zone, last := exampleFile(t, "zone.tmpl"), ""
	for _, name := range []string{"a", "b", "a"} {
		content := update(t, zone, nodes(name), true, nil)
		serial := regexp.MustCompile(` \d{10} `).FindString(content)
		if restarted := *zone; serial <= last || update(t, &restarted, nodes(name), false, nil) != content {
			t.Fatalf("serial %q after %q", serial, last)
		}
		last = serial
	}
}

func TestAFileIsNotEmptied(t *testing.T) {
	hosts := exampleFile(t, "hosts.tmpl")
	update(t, hosts, nil, true, nil)
	update(t, hosts, nil, false, nil)
	if full := update(t, hosts, nodes("a"), true, nil); update(t, hosts, nil, false, ErrWouldEmpty) != full {
		t.Error("the file changed")
	}
	hosts.AllowEmpty = true
	if content := update(t, hosts, nil, true, nil); strings.Contains(content, "10.0.0.1") {
		t.Error(content)
	}
}

func TestAReloadStaysDueUntilItSucceeds(t *testing.T) {
	hosts, reloads, failure := exampleFile(t, "hosts.tmpl"), 0, errors.New("refused")
	hosts.Reload = func(context.Context) error {
		if reloads++; reloads <= 2 {
			return failure
		}
		return nil
	}
	update(t, hosts, nodes("a"), true, failure)
	restarted := *hosts
	update(t, &restarted, nodes("a"), false, failure)
	update(t, &restarted, nodes("a"), false, nil)
	update(t, &restarted, nodes("a"), false, nil)
	if left, _ := os.ReadDir(filepath.Dir(hosts.Path)); reloads != 3 || len(left) != 1 {
		t.Errorf("%d reloads, and files %v", reloads, left)
	}
}

func TestALinkAndAModeAreKept(t *testing.T) {
	hosts, target := exampleFile(t, "hosts.tmpl"), filepath.Join(t.TempDir(), "real")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, hosts.Path)); err != nil {
		t.Fatal(err)
	}
	content := update(t, hosts, nodes("a"), true, nil)
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o600 || info.Size() != int64(len(content)) {
		t.Error(info, err)
	}
}
