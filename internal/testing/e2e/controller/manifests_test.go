package controller_test

import (
	"os/exec"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestProviderLinksNoKubernetes(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("go", "list", "-deps", ".")
	cmd.Dir = testenv.Root(t)
	packages := site.Run(t, cmd).Require(t, 0, "").Stdout
	require.Text(t, packages, "internal/ipam")
	require.Equal(t, "k8s.io among the provider's packages", strings.Contains(packages, "k8s.io"), false)
}

func TestShippedDeployment(t *testing.T) {
	t.Parallel()
	server := require.Must(first())
	template := require.Must(server.Kubectl("get", "deployment", "ipam-controller", "--namespace", kube.SystemNamespace, "--output=jsonpath={.spec.template.spec}"))
	// The namespace admits only pods of the restricted standard.
	require.NoError(t, server.Apply(kube.SystemNamespace, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "manager"}, "spec": `+template+`}`))

	pod := require.JSON[struct{ Containers []struct{ Args []string } }](t, template)
	site.Run(t, exec.Command(require.Must(kube.BuildController()), append(pod.Containers[0].Args, "--version")...)).Require(t, 0, "")

	for _, action := range [][]string{{"get", "secrets"}, {"delete", "clusters.cluster.x-k8s.io"}, {"patch", "consulippools"}, {"list", "namespaces"}} {
		answer, _ := server.Kubectl("auth", "can-i", action[0], action[1], "--all-namespaces", "--as=system:serviceaccount:"+kube.SystemNamespace+":ipam-controller")
		require.Equal(t, "may it "+strings.Join(action, " "), answer, "no")
	}
}

// The variables are those that the Deployment sets and takes from its Secret.
func TestTokenAndAuthorityFromTheSecret(t *testing.T) {
	t.Parallel()
	agent := testenv.Consul(t, testenv.WithACLs(), testenv.WithTLS())
	site.CreatePool(t, site.Open(t, connect.Settings{Consul: &connect.Consul{
		Address: agent.URL(), Token: agent.Token, CAFile: agent.TLS.CAFile, CertFile: agent.TLS.CertFile, KeyFile: agent.TLS.KeyFile,
	}}), "prod", "10.0.0.0/24")
	token := require.Must(agent.NewToken(strings.ReplaceAll(site.ExampleFiles(t)["acl/cluster.hcl"], `"server-"`, `""`)))

	m := manage(site.New(t), first, newNamespace())
	m.poolObject("lan", v1alpha1.PoolSpec{Pool: "prod"})
	controller := require.Must(m.server.StartController(nil, []string{
		"CONSUL_HTTP_ADDR=" + agent.URL(), "CONSUL_HTTP_TOKEN=" + token, "SSL_CERT_FILE=" + agent.TLS.CAFile,
		"CONSUL_CLIENT_CERT=" + agent.TLS.CertFile, "CONSUL_CLIENT_KEY=" + agent.TLS.KeyFile,
	}, "--namespace", m.namespace, "-v=4"))
	t.Cleanup(controller.Close)
	m.create(kube.Claim(m.namespace, "w1", "", lan))
	require.Equal(t, "the address", m.answered("w1"), "10.0.0.1")
	m.remove("w1")
	require.Equal(t, "the token is in the log", strings.Contains(controller.Stderr(), token), false)
}
