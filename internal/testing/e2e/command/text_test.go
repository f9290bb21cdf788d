package command_test

import (
	"encoding/csv"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"
)

var awkwardTexts = []string{
	"a/../b//c", `it's "quoted", \n`, "$(touch ran) `touch ran`; touch ran", "'; touch ran; '", "=1+1", "@sum", "-2", "~ *", "東京 Ελλάδα مرحبا", "%s {{.}}",
}

func TestAwkwardTextStaysText(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	for _, text := range awkwardTexts {
		const twoLines = "one\ntouch ran"
		script := s.OK("claim", "node", "--owner", text, "--name", text, "--label", "k="+text, "--label", "lines="+twoLines, "--env")
		shell := exec.Command("sh", "-euc", script+`printf '%s\n' "$IPAM_OWNER" "$IPAM_NAME" "$IPAM_LABELS"`)
		shell.Dir = t.TempDir()
		values := strings.Split(site.Run(t, shell).Require(t, 0, "").Stdout, "\n")
		labels := map[string]string{"k": text, "lines": twoLines}
		require.Equal(t, "--env", values[:2], []string{text, text})
		require.Equal(t, "--env labels", require.JSON[map[string]string](t, values[2]), labels)
		made, err := os.ReadDir(shell.Dir)
		require.NoError(t, err)
		require.Equal(t, "files that the shell made", len(made), 0)

		require.Equal(t, "--json", s.List("--owner", text, "--name", text, "--label", "k="+text)[0].Labels, labels)
		require.Text(t, s.OK("list", "--owner", text), text)
		rows, err := csv.NewReader(strings.NewReader(s.OK("list", "--owner", text, "--csv"))).ReadAll()
		require.NoError(t, err)
		cell := text
		if strings.ContainsAny(text[:1], "=+-@") {
			cell = "'" + text
		}
		require.Equal(t, "--csv", rows[1][3:5], []string{cell, cell})
		require.Equal(t, "--csv labels", require.JSON[map[string]string](t, rows[1][5]), labels)
	}
	require.Text(t, s.OK("whois", "10.0.0.1"), `lines=one\ntouch ran`)
}

func TestControlCodesAreRefused(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	for _, text := range []string{"a\x1b[2Jb", "a\u009b2Jb", "a\u202eb", "a\xffb"} {
		for _, flags := range [][]string{{"--owner", text, "--name", "n"}, {"--owner", "o", "--name", text}, {"--owner", "o", "--name", "n", "--label", "k=" + text}} {
			r := s.Exits(2, "control character", append([]string{"claim", "node"}, flags...)...)
			require.Equal(t, "the error repeats it raw", strings.Contains(r.Stderr, text), false)
		}
	}
	s.RequireNames()
}

func TestMetricsKeepTextInLabelValues(t *testing.T) {
	t.Parallel()
	labels := model.Labels{"lines": "a\"} 1\nipam_pool_claims{pool=\"x"}
	for _, text := range awkwardTexts {
		labels[text] = text
	}
	s := site.New(t).Pool("lan", "10.0.0.0/24, fd00::/48", func(d *model.Definition) { d.Labels, d.Namespace = labels, `a"b\` })
	s.ClaimNode("prod", "a", "--namespace", `a"b\`)
	metrics := s.OK("pools", "--prometheus")

	const quoted = `"(?:[^"\\]|\\[\\"n])*"`
	sample := regexp.MustCompile(`^(# (HELP|TYPE) .*|ipam_store_up 1|ipam_\w+\{(\w+=` + quoted + `,)*pool="lan"(,\w+=` + quoted + `)*\} [\d.e+]+)\n$`)
	for line := range strings.Lines(metrics) {
		if !sample.MatchString(line) {
			t.Fatalf("not in the text format: %s", line)
		}
	}
	read := model.Labels{}
	for _, match := range regexp.MustCompile(`key=(`+quoted+`),pool="lan",value=(`+quoted+`)`).FindAllStringSubmatch(metrics, -1) {
		key, _ := strconv.Unquote(match[1])
		read[key], _ = strconv.Unquote(match[2])
	}
	require.Equal(t, "labels", read, labels)
	require.Text(t, metrics, `ipam_pool_addresses{family="ipv4",pool="lan",state="free"} 253`+"\n")
	require.Text(t, metrics, `family="ipv6",pool="lan",state="free"} 1.2089258196146292e+24`+"\n")
}
