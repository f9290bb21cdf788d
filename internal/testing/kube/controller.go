package kube

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/testing/testenv"
)

// BuildController returns the path of the controller's binary, which it builds once for this process.
func BuildController() (string, error) { return buildController() }

var buildController = sync.OnceValues(func() (string, error) {
	root, err := testenv.FindRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, ".tools", "controller", "ipam-controller")
	cmd := exec.Command("go", "build", "-ldflags", "-s -w -X main.version="+testenv.Version, "-o", binary, "./internal/cmd/ipam-controller")
	cmd.Dir = root
	_, err = output(cmd)
	return binary, err
})

// ControllerClient returns a client with the controller's identity, and so its rights and its share of the API server.
func (s *Server) ControllerClient() (client.Client, error) {
	return client.New(s.account, client.Options{Scheme: s.Client.Scheme()})
}

// StartController runs the controller under its shipped RBAC, through the proxy if there
// is one. env names the store. The caller must Close it.
func (s *Server) StartController(via *Proxy, env []string, args ...string) (*testenv.Process, error) {
	if len(env) == 0 {
		return nil, errors.New("no store is named for the controller")
	}
	binary, err := BuildController()
	if err != nil {
		return nil, err
	}
	config := s.account
	if via != nil {
		config = &rest.Config{Host: via.server.URL}
	}
	kubeconfig, err := s.writeKubeconfig(config)
	if err != nil {
		return nil, err
	}
	// As in a new pod, nothing is left from an earlier run.
	cache, err := os.MkdirTemp(s.dir, "cache-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, append([]string{"--kubeconfig", kubeconfig}, args...)...)
	cmd.Env = append(testenv.Environ(env...), "XDG_CACHE_HOME="+cache)
	return testenv.StartProcess(cmd)
}
