// Command demo-cluster-api runs examples/cluster-api on loopback: Terraform defines the pools,
// and a stand-in for a machine deployment scales up and down beside a Terraform cluster.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/testenv"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	scratch, examples, binary string
	env                       []string // names the store
	server                    *kube.Server
}

func run() error {
	// Taking SIGPIPE lets `make demo-cluster-api | head` clean up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	removeCache, err := testenv.IsolateCache()
	if err != nil {
		return err
	}
	defer removeCache()
	root, err := testenv.FindRoot()
	if err != nil {
		return err
	}
	d := demo{examples: filepath.Join(root, "examples", "cluster-api")}
	if d.scratch, err = os.MkdirTemp("", "ipam-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.scratch)

	heading("Building, and starting Consul, a management cluster and the controller on loopback")
	if d.binary, err = testenv.BuildBinary(); err != nil {
		return err
	}
	agent, err := testenv.StartConsul()
	if err != nil {
		return err
	}
	defer agent.Close()
	d.env = agent.Env()
	if d.server, err = kube.Start(kube.Options{}); err != nil {
		return err
	}
	defer d.server.Close()
	controller, err := d.server.StartController(nil, d.env)
	if err != nil {
		return err
	}
	defer controller.Close()
	return d.play(ctx)
}

func (d demo) play(ctx context.Context) error {
	machines := &deployment{client: d.server.Client}
	terraform := func(example string) func() error { return func() error { return d.apply(example) } }
	kubectl := func(args ...string) func() error { return func() error { return d.kubectl(args) } }
	scale := func(replicas int) func() error { return func() error { return machines.scale(ctx, replicas) } }
	list := func() error { return d.ipam(ctx, "list") }

	for _, step := range []struct {
		title   string
		actions []func() error
	}{
		{"Terraform defines the pools, and builds a cluster from them", []func() error{terraform("platform"), terraform("cluster")}},
		{"A Cluster asks for its VIP and two service addresses", []func() error{
			kubectl("apply", "-f", "pools.yaml", "-f", "cluster.yaml"),
			kubectl("wait", "--for=condition=IPAMAddressesReady", "cluster/"+cluster),
			kubectl("get", "cluster/"+cluster, "-o=custom-columns=NAME:.metadata.name,ENDPOINT:.spec.controlPlaneEndpoint.host"),
		}},
		{"Its machine deployment scales up to five", []func() error{scale(5), kubectl("get", "ipaddresses.ipam.cluster.x-k8s.io"), list}},
		{"It scales down to two, and three addresses are back", []func() error{scale(2), list, func() error { return d.ipam(ctx, "pools") }}},
	} {
		heading(step.title)
		for _, action := range step.actions {
			if err := cmp.Or(context.Cause(ctx), action()); err != nil {
				return err
			}
		}
	}
	heading("Done. docs/guides/cluster-api.md installs the controller in a real management cluster")
	return nil
}

func heading(title string) { fmt.Printf("\n== %s\n", title) }

func (d demo) apply(example string) error {
	fmt.Printf("\n$ terraform -chdir=%s apply\n", example)
	cli, err := testenv.FindCLI("terraform")
	if err != nil {
		return err
	}
	runner, err := testenv.NewRunner(cli, filepath.Join(d.scratch, example), d.binary, d.env...)
	if err != nil {
		return err
	}
	for _, name := range []string{"main.tf", "versions.tf"} {
		content, err := os.ReadFile(filepath.Join(d.examples, example, name))
		if err := cmp.Or(err, runner.WriteFile(name, string(content))); err != nil {
			return err
		}
	}
	if _, err := runner.Exec("init"); err != nil {
		return err
	}
	output, err := runner.Exec("apply", "-auto-approve")
	if _, summary, found := strings.Cut(output, "Apply complete!"); found {
		fmt.Print("Apply complete!", summary)
	}
	return err
}

func (d demo) kubectl(args []string) error {
	fmt.Printf("\n$ kubectl %s\n", strings.Join(args, " "))
	for i, arg := range args {
		if filepath.Ext(arg) == ".yaml" {
			args[i] = filepath.Join(d.examples, arg)
		}
	}
	output, err := d.server.Kubectl(append(args, "--namespace", namespace)...)
	fmt.Println(output)
	return err
}

// ipam runs the command on the demo's own terminal, so that it keeps its colours and width.
func (d demo) ipam(ctx context.Context, command string) error {
	fmt.Printf("\n$ ipam %s\n", command)
	cmd := exec.CommandContext(ctx, d.binary, command)
	cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Environ(d.env...), os.Stdout, os.Stderr
	return cmd.Run()
}
