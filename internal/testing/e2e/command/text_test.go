package command_test

import (
	"encoding/csv"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

var awkwardTexts = []string{
	"a/../b//c", `it's "quoted", \n`, "$(touch ran) `touch ran`; touch ran", "'; touch ran; '", "=1+1", "@sum", "-2", "~ *", "東京 Ελλάδα مرحبا", "%s {{.}}",
}

func TestAwkwardTextStaysText(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("lan", "10.0.0.0/24")
	for _, text := range awkwardTexts {
		const twoLines = "one\ntouch ran"
		script := s.ok("claim", "node", "--owner", text, "--name", text, "--label", "k="+text, "--label", "lines="+twoLines, "--env")
		shell := exec.Command("sh", "-euc", script+`printf '%s\n' "$IPAM_OWNER" "$IPAM_NAME" "$IPAM_LABELS"`)
		shell.Dir = t.TempDir()
		values := strings.Split(finish(testenv.Start(t, shell)).require(t, 0, "").stdout, "\n")
		labels := map[string]string{"k": text, "lines": twoLines}
		requireEqual(t, "--env", values[:2], []string{text, text})
		requireEqual(t, "--env labels", decode[map[string]string](t, values[2]), labels)
		made, err := os.ReadDir(shell.Dir)
		must(t, err)
		requireEqual(t, "files that the shell made", len(made), 0)

		requireEqual(t, "--json", s.list("--owner", text, "--name", text, "--label", "k="+text)[0].Labels, labels)
		requireText(t, s.ok("list", "--owner", text), text)
		rows, err := csv.NewReader(strings.NewReader(s.ok("list", "--owner", text, "--csv"))).ReadAll()
		must(t, err)
		cell := text
		if strings.ContainsAny(text[:1], "=+-@") {
			cell = "'" + text
		}
		requireEqual(t, "--csv", rows[1][3:5], []string{cell, cell})
		requireEqual(t, "--csv labels", decode[map[string]string](t, rows[1][5]), labels)
	}
	requireText(t, s.ok("whois", "10.0.0.1"), `lines=one\ntouch ran`)
}

func TestControlCodesAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("lan", "10.0.0.0/24")
	for _, text := range []string{"a\x1b[2Jb", "a\u009b2Jb", "a\u202eb", "a\xffb"} {
		for _, flags := range [][]string{{"--owner", text, "--name", "n"}, {"--owner", "o", "--name", text}, {"--owner", "o", "--name", "n", "--label", "k=" + text}} {
			r := s.fails(2, "control character", append([]string{"claim", "node"}, flags...)...)
			requireEqual(t, "the error repeats it raw", strings.Contains(r.stderr, text), false)
		}
	}
	s.requireNames()
}

func TestMetricsKeepTextInLabelValues(t *testing.T) {
	t.Parallel()
	labels := model.Labels{"lines": "a\"} 1\nipam_pool_claims{pool=\"x"}
	for _, text := range awkwardTexts {
		labels[text] = text
	}
	s := newSite(t).pool("lan", "10.0.0.0/24, fd00::/48", func(d *model.Definition) { d.Labels, d.Namespace = labels, `a"b\` })
	s.claimNode("prod", "a", "--namespace", `a"b\`)
	metrics := s.ok("pools", "--prometheus")

	const quoted = `"(?:[^"\\]|\\[\\"n])*"`
	sample := regexp.MustCompile(`^(# (HELP|TYPE) .*|ipam_\w+\{pool="lan"(,\w+=` + quoted + `)*\} \d+)\n$`)
	for line := range strings.Lines(metrics) {
		if !sample.MatchString(line) {
			t.Fatalf("not in the text format: %s", line)
		}
	}
	read := model.Labels{}
	for _, match := range regexp.MustCompile(`key=(`+quoted+`),value=(`+quoted+`)`).FindAllStringSubmatch(metrics, -1) {
		key, _ := strconv.Unquote(match[1])
		read[key], _ = strconv.Unquote(match[2])
	}
	requireEqual(t, "labels", read, labels)
	requireText(t, metrics, `ipam_pool_addresses{pool="lan",family="ipv4",state="free"} 253`+"\n")
	requireText(t, metrics, `family="ipv6",state="free"} 1208925819614629174706175`+"\n")
}
