// Package kube runs a management cluster on loopback: etcd, kube-apiserver and the garbage
// collector, with Cluster API's CRDs and the shipped manifests applied. It has no nodes, so
// the controller runs as a child process, with the token of its service account.
package kube

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"terraform-provider-ipam/internal/controller"
	"terraform-provider-ipam/internal/testing/testenv"
)

const readyTimeout = 3 * time.Minute

// Options adjust a Server.
type Options struct {
	// Durable makes etcd sync to disk, as it must for a benchmark.
	Durable bool
	// InClusterCRDs is a file or folder with the in-cluster provider's CRDs. By default
	// they are generated from the controller's own declarations of them.
	InClusterCRDs string
}

// Server is a throw-away management cluster.
type Server struct {
	// Client and Kubeconfig have full rights.
	Client     client.WithWatch
	Kubeconfig string

	dir     string
	admin   *rest.Config
	account *rest.Config
	closers []func()
}

// Start returns once the cluster is ready for the controller. The caller must Close it.
func Start(options Options) (*Server, error) {
	log.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "ipam-kube-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, closers: []func(){func() { _ = os.RemoveAll(dir) }}}
	for _, step := range []func(Options) error{s.startAPIServer, s.install, s.startGarbageCollector} {
		if err := step(options); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close stops the servers and removes their data.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) run(program string, args ...string) (*testenv.Process, error) {
	process, err := testenv.StartProcess(exec.Command(program, args...))
	if err == nil {
		s.closers = append(s.closers, process.Close)
	}
	return process, err
}

func (s *Server) startAPIServer(options Options) error {
	ports, release, err := testenv.ReservePorts()
	if err != nil {
		return err
	}
	s.closers = append(s.closers, release)
	etcdURL, peerURL := fmt.Sprintf("http://127.0.0.1:%d", ports[0]), fmt.Sprintf("http://127.0.0.1:%d", ports[1])
	s.admin = &rest.Config{Host: fmt.Sprintf("https://127.0.0.1:%d", ports[2]), BearerToken: rand.Text(), QPS: -1, WarningHandler: rest.NoWarnings{}}
	s.admin.CAFile = s.path("apiserver.crt")
	if err := s.writeKeys(); err != nil {
		return err
	}
	etcd, err := s.run("etcd", "--data-dir", s.path("etcd"), "--unsafe-no-fsync="+strconv.FormatBool(!options.Durable),
		"--listen-client-urls", etcdURL, "--advertise-client-urls", etcdURL,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL)
	if err != nil {
		return err
	}
	apiServer, err := s.run("kube-apiserver", "--etcd-servers", etcdURL, "--cert-dir", s.dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port", strconv.Itoa(ports[2]), "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=192.0.2.0/24", "--authorization-mode=RBAC", "--token-auth-file", s.path("tokens.csv"),
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--service-account-issuer", s.admin.Host,
		"--service-account-key-file", s.path("accounts.key"), "--service-account-signing-key-file", s.path("accounts.key"))
	if err != nil {
		return err
	}
	if s.Kubeconfig, err = s.writeKubeconfig(s.admin); err != nil {
		return err
	}
	for deadline := time.After(readyTimeout); ; {
		err := s.connect()
		if err == nil {
			return nil
		}
		select {
		case <-etcd.Done():
			return fmt.Errorf("etcd ended: %w", etcd.Wait())
		case <-apiServer.Done():
			return fmt.Errorf("kube-apiserver ended: %w", apiServer.Wait())
		case <-deadline:
			return fmt.Errorf("kube-apiserver is not ready after %s: %w\n%s", readyTimeout, err, apiServer.Stderr())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Server) writeKeys() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return errors.Join(err,
		os.WriteFile(s.path("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
		os.WriteFile(s.path("tokens.csv"), []byte(s.admin.BearerToken+",admin,admin,system:masters\n"), 0o600))
}

// connect sets the Client, if the API server is ready.
func (s *Server) connect() error {
	scheme, err := controller.NewScheme()
	if err != nil {
		return err
	}
	if _, err := s.get(context.Background(), "/readyz"); err != nil {
		return err
	}
	s.Client, err = client.NewWithWatch(s.admin, client.Options{Scheme: scheme})
	return err
}

// startGarbageCollector comes after the CRDs, since it looks for new ones only twice a minute.
func (s *Server) startGarbageCollector(Options) error {
	_, err := s.run("kube-controller-manager", "--kubeconfig", s.Kubeconfig, "--controllers=garbagecollector,namespace",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500")
	return err
}
