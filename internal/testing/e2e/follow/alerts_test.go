package follow_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMetricsAndAlertRulesPassPromtool(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.1-10.0.0.2", func(d *model.Definition) {
		d.Labels = model.Labels{`a"b`: "x\\\ny"}
		d.Quotas = []model.Quota{{Owners: "*", Total: new(addrs.CountOf(5))}, {Owners: "*", Total: new(addrs.CountOf(2))}}
	}).Fill("lan", "o", 2)
	page := serve(s)
	page.shows("/metrics", `ipam_quota_limit_addresses{limit="total",owners="*",pool="lan"} 2`)
	metrics := page.get("/metrics").body
	for _, text := range []string{metrics, s.OK("pools", "--prometheus")} {
		lint := exec.Command("promtool", "check", "metrics")
		lint.Stdin = strings.NewReader(text)
		site.Run(t, lint).Require(t, 0, "")
	}

	dir := filepath.Join(testenv.Root(t), "examples", "alerts")
	for _, name := range regexp.MustCompile(`ipam_\w+`).FindAllString(string(require.Must(os.ReadFile(filepath.Join(dir, "rules.yml")))), -1) {
		require.Text(t, metrics, "# TYPE "+name+" gauge")
	}
	site.Run(t, exec.Command("promtool", "check", "rules", filepath.Join(dir, "rules.yml"))).Require(t, 0, "")
	site.Run(t, exec.Command("promtool", "test", "rules", filepath.Join("testdata", "alerts.yml"))).Require(t, 0, "")
}
