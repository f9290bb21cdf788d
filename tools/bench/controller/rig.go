package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/testenv"
)

const (
	// workers is as many as the controller has.
	workers  = 16
	patience = 10 * time.Minute

	consulPool    = "{apiVersion: ipam.cluster.x-k8s.io/v1alpha1, kind: ConsulIPPool, metadata: {name: %s}, spec: {pool: %[1]s}}"
	inClusterPool = "{apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: InClusterIPPool, metadata: {name: lan}, spec: {addresses: [10.0.0.0/16], prefix: 16, gateway: 10.0.0.1}}"
)

var ctx = context.Background()

type rig struct {
	settings
	server  *kube.Server
	consul  *testenv.Agent
	service *ipam.Service
	closers []func()
	// ours lasts the whole run, so each burst meets the claims of those before it.
	ours    *contender
	metrics string
	serial  int
}

// contender is a namespace, and the controller that serves it if there is one.
type contender struct {
	*rig
	namespace string
	pool      ipamv1.IPPoolReference
	process   *testenv.Process
	claims    int
}

func (r *rig) open() {
	r.closers = append(r.closers, must(testenv.IsolateCache()))
	r.server = must(kube.Start(kube.Options{Durable: true, InClusterCRDs: r.peerCRDs}))
	r.closers = append(r.closers, r.server.Close)
	r.consul = must(testenv.StartConsul(testenv.OnDisk()))
	r.closers = append(r.closers, r.consul.Close)
	r.service = must(connect.Open(connect.Settings{Consul: &connect.Consul{Address: r.consul.URL()}}, hclog.NewNullLogger()))
	r.closers = append(r.closers, r.service.Close)
	r.createPool("lan", "10.0.0.0/16")

	ports, release, err := testenv.ReservePorts()
	check(err)
	r.closers, r.metrics = append(r.closers, release), fmt.Sprintf("127.0.0.1:%d", ports[0])
	r.ours = r.newContender(fmt.Sprintf(consulPool, "lan"))
	r.startOurs()
}

func (r *rig) close() {
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
}

func (r *rig) createPool(name, ranges string) *model.Pool {
	return must(r.service.CreatePool(ctx, model.Definition{Name: name, AddressSpace: model.DefaultAddressSpace, Ranges: must(addrs.ParseRanges(ranges))}))
}

func (r *rig) name(kind string) string {
	r.serial++
	return fmt.Sprintf("%s-%d", kind, r.serial)
}

func (r *rig) newContender(pool string) *contender {
	c := &contender{rig: r, namespace: r.name("bench")}
	check(r.server.Client.Create(ctx, kube.Namespace(c.namespace)))
	c.pool = c.poolObject(pool)
	return c
}

func (c *contender) poolObject(manifest string) ipamv1.IPPoolReference {
	var pool unstructured.Unstructured
	check(yaml.Unmarshal([]byte(manifest), &pool))
	pool.SetNamespace(c.namespace)
	check(c.server.Client.Create(ctx, &pool))
	return ipamv1.IPPoolReference{APIGroup: pool.GroupVersionKind().Group, Kind: pool.GetKind(), Name: pool.GetName()}
}

func (r *rig) startOurs() {
	r.ours.run(must(r.server.StartController(nil, r.consul.Env(), "--namespace", r.ours.namespace, "--metrics-bind-address", r.metrics)))
}

// startPeer gives the peer an empty namespace each time.
func (r *rig) startPeer() *contender {
	pool := inClusterPool
	if r.peerPool != "" {
		pool = string(must(os.ReadFile(r.peerPool)))
	}
	c := r.newContender(pool)
	cmd := exec.Command(r.peer, append(strings.Fields(r.peerArgs), "--kubeconfig", r.server.Kubeconfig, "--namespace", c.namespace)...)
	c.run(must(testenv.StartProcess(cmd)))
	return c
}

// run returns once the controller has answered a first claim.
func (c *contender) run(process *testenv.Process) {
	c.process, c.closers = process, append(c.closers, process.Close)
	c.single()
}

// single returns the milliseconds from the creation of a claim to its answer.
func (c *contender) single() float64 {
	name := c.name("single")
	check(c.server.Client.Create(ctx, kube.Cluster(c.namespace, name, nil)))
	time.Sleep(50 * time.Millisecond) // for the Cluster to reach the cache, and earlier work to end
	await := c.watch(name)
	check(c.server.Client.Create(ctx, kube.Claim(c.namespace, name, name, c.pool)))
	began := time.Now()
	await(1, isAnswered)
	c.claims++
	return milliseconds(began)
}

// pending creates claims of a new, paused Cluster, so that making them is no part of the time.
func (c *contender) pending(count int) (cluster string, claims []*ipamv1.IPAddressClaim) {
	paused := kube.Cluster(c.namespace, c.name("burst"), nil)
	paused.Spec.Paused = new(true)
	check(c.server.Client.Create(ctx, paused))
	for i := range count {
		claims = append(claims, kube.Claim(c.namespace, fmt.Sprintf("%s-%d", paused.Name, i), paused.Name, c.pool))
	}
	inParallel(claims, func(claim *ipamv1.IPAddressClaim) error { return c.server.Client.Create(ctx, claim) })
	c.claims += count
	return paused.Name, claims
}

func (c *contender) unpause(cluster string) {
	check(c.server.Client.Patch(ctx, kube.Cluster(c.namespace, cluster, nil), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"paused": false}}`))))
}

func inParallel(claims []*ipamv1.IPAddressClaim, work func(*ipamv1.IPAddressClaim) error) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, claim := range claims {
		group.Go(func() error { return work(claim) })
	}
	check(group.Wait())
}

func isAnswered(claim *ipamv1.IPAddressClaim) bool { return claim.Status.AddressRef.Name != "" }

// isRecorded holds after the last write for a claim.
func isRecorded(claim *ipamv1.IPAddressClaim) bool {
	return isAnswered(claim) && claim.Annotations[v1alpha1.IDAnnotation] != ""
}
