package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-ipam/internal/testing/testenv"
)

// SystemNamespace is where the shipped manifests put the controller.
const SystemNamespace = "ipam-consul-system"

// Cluster API's module ships types and no YAML.
var (
	clusterAPICRDs = sync.OnceValues(func() (string, error) {
		return generateCRDs("paths=sigs.k8s.io/cluster-api/api/ipam/v1beta2", "paths=sigs.k8s.io/cluster-api/api/core/v1beta2")
	})
	inClusterCRDs = sync.OnceValues(func() (string, error) { return generateCRDs("paths=./internal/controller/api/incluster") })
)

func generateCRDs(paths ...string) (string, error) {
	root, err := testenv.FindRoot()
	if err != nil {
		return "", err
	}
	cmd := exec.Command("controller-gen", append(paths, "crd:maxDescLen=0", "output:stdout")...)
	cmd.Dir = root
	all, err := output(cmd)
	// Each CRD takes the API server a while, and the machines' are of no use here.
	var wanted strings.Builder
	for crd := range strings.SplitSeq(all, "---\n") {
		if !strings.Contains(crd, "\n  name: machine") {
			wanted.WriteString("---\n" + crd)
		}
	}
	return wanted.String(), err
}

func (s *Server) install(options Options) error {
	root, err := testenv.FindRoot()
	if err != nil {
		return err
	}
	crds, err := clusterAPICRDs()
	if err != nil {
		return err
	}
	files := []string{"--filename=-"}
	if options.InClusterCRDs != "" {
		files = append(files, "--filename="+options.InClusterCRDs)
	} else if own, err := inClusterCRDs(); err != nil {
		return err
	} else {
		crds += own
	}
	for _, name := range []string{"ipam-components.yaml", "in-cluster-pools.yaml"} {
		files = append(files, "--filename="+filepath.Join(root, "examples", "cluster-api", name))
	}
	if _, err := s.kubectl(crds, append([]string{"create", "--warnings-as-errors"}, files...)...); err != nil {
		return err
	}
	if _, err := s.Kubectl("wait", "--for=condition=Established", "--timeout", readyTimeout.String(), "customresourcedefinitions", "--all"); err != nil {
		return err
	}
	s.account = rest.CopyConfig(s.admin)
	s.account.BearerToken, err = s.Kubectl("create", "token", "ipam-controller", "--namespace", SystemNamespace, "--duration=24h")
	return err
}

// Kubectl runs kubectl with full rights and returns its stdout.
func (s *Server) Kubectl(args ...string) (string, error) { return s.kubectl("", args...) }

// Apply runs `kubectl apply` on a manifest.
func (s *Server) Apply(namespace, manifest string) error {
	_, err := s.kubectl(manifest, "apply", "--namespace", cmp.Or(namespace, "default"), "--filename=-")
	return err
}

func (s *Server) kubectl(stdin string, args ...string) (string, error) {
	cmd := exec.Command("kubectl", append([]string{"--kubeconfig", s.Kubeconfig, "--cache-dir", s.path("kubectl")}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	stdout, err := output(cmd)
	return strings.TrimSpace(stdout), err
}

func output(cmd *exec.Cmd) (string, error) {
	process, err := testenv.StartProcess(cmd)
	if err != nil {
		return "", err
	}
	defer process.Close()
	err = process.Wait()
	return process.Stdout(), err
}

func (s *Server) get(ctx context.Context, path string) ([]byte, error) {
	httpClient, err := rest.HTTPClientFor(s.admin)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.admin.Host+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (s *Server) writeKubeconfig(config *rest.Config) (string, error) {
	file := s.path("kubeconfig-" + rand.Text())
	return file, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: config.Host, CertificateAuthority: config.CAFile}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: SystemNamespace}},
		CurrentContext: "test",
	}, file)
}
