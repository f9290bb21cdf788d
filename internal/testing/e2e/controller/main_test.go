// Package controller_test runs the built controller, under its shipped RBAC, against real
// management clusters and Consul. The tests share two clusters and keep apart by namespace.
package controller_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

var (
	started       sync.Map // of *kube.Server
	first, second = sync.OnceValues(startServer), sync.OnceValues(startServer)
)

func startServer() (*kube.Server, error) {
	server, err := kube.Start(kube.Options{})
	if err == nil {
		started.Store(server, nil)
	}
	return server, err
}

func TestMain(m *testing.M) {
	testenv.Main(m, func() {
		for server := range started.Range {
			server.(*kube.Server).Close()
		}
	})
}

var lan = kube.PoolRef("ConsulIPPool", "lan")

// management is one namespace of a management cluster, and the store that its controller uses.
type management struct {
	*site.Site
	server    *kube.Server
	api       *kube.Proxy
	namespace string
}

// onLAN gives a pool the subnet 10.0.0.0/24.
func onLAN(d *model.Definition) {
	d.Subnets = []model.Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: netip.MustParseAddr("10.0.0.1")}}
}

// newManagement returns a namespace with the Cluster "prod" and the pool object "lan", on a
// store whose pool "lan" has the ranges. No controller runs yet.
func newManagement(t *testing.T, ranges string) *management {
	t.Helper()
	t.Parallel()
	return manage(site.New(t).Pool("lan", ranges, onLAN), first, newNamespace()).furnish()
}

func newNamespace() string { return "test-" + strings.ToLower(rand.Text()[:8]) }

func manage(s *site.Site, server func() (*kube.Server, error), namespace string) *management {
	s.T.Helper()
	m := &management{Site: s, namespace: namespace}
	var err error
	m.server, err = server()
	require.NoError(s.T, err)
	m.api = require.Must(m.server.NewProxy())
	s.T.Cleanup(m.api.Close)
	m.create(kube.Namespace(namespace))
	return m
}

// twin returns the namespace of the same name in the other management cluster, still empty.
func (m *management) twin() *management { return manage(m.Via(nil), second, m.namespace) }

func (m *management) furnish() *management {
	m.create(kube.Cluster(m.namespace, "prod", nil))
	m.poolObject("lan", v1alpha1.PoolSpec{Pool: "lan"})
	return m
}

// start runs a controller for the namespace.
func (m *management) start(args ...string) *testenv.Process {
	m.T.Helper()
	return m.startUnscoped(append(args, "--namespace", m.namespace)...)
}

func (m *management) startUnscoped(args ...string) *testenv.Process {
	m.T.Helper()
	process, err := m.server.StartController(m.api, m.Env(), args...)
	require.NoError(m.T, err)
	m.T.Cleanup(func() {
		process.Close()
		if log := process.Stderr(); m.T.Failed() || strings.Contains(log, "forbidden: User") || strings.Contains(log, "panic") {
			m.T.Errorf("the controller's log:\n%s", log)
		}
	})
	return process
}

func (m *management) create(objects ...client.Object) {
	m.T.Helper()
	for _, object := range objects {
		require.NoError(m.T, m.server.Client.Create(m.T.Context(), object))
	}
}

func (m *management) delete(object client.Object, options ...client.DeleteOption) {
	m.T.Helper()
	require.NoError(m.T, m.server.Client.Delete(m.T.Context(), object, options...))
}

// patch applies a JSON merge patch.
func (m *management) patch(object client.Object, format string, args ...any) {
	m.T.Helper()
	require.NoError(m.T, m.server.Client.Patch(m.T.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (m *management) annotate(object client.Object, key, value string) {
	m.T.Helper()
	m.patch(object, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

func (m *management) unannotate(object client.Object, key string) {
	m.T.Helper()
	m.patch(object, `{"metadata": {"annotations": {%q: null}}}`, key)
}

func (m *management) pause(cluster string, paused bool) {
	m.T.Helper()
	m.patch(get[clusterv1.Cluster](m, cluster), `{"spec": {"paused": %t}}`, paused)
}

// get returns nil for an object that does not exist.
func get[T any, P interface {
	*T
	client.Object
}](m *management, name string) P {
	m.T.Helper()
	object := P(new(T))
	if err := m.server.Client.Get(m.T.Context(), client.ObjectKey{Namespace: m.namespace, Name: name}, object); err != nil {
		require.NoError(m.T, client.IgnoreNotFound(err))
		return nil
	}
	return object
}

func (m *management) poolObject(name string, spec v1alpha1.PoolSpec) *v1alpha1.ConsulIPPool {
	m.T.Helper()
	pool := &v1alpha1.ConsulIPPool{ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: name}, Spec: spec}
	m.create(pool)
	return pool
}

// ask creates claims of the Cluster "prod".
func (m *management) ask(pool ipamv1.IPPoolReference, names ...string) {
	m.T.Helper()
	for _, name := range names {
		m.create(kube.Claim(m.namespace, name, "prod", pool))
	}
}

func (m *management) claim(name string) *ipamv1.IPAddressClaim {
	m.T.Helper()
	return get[ipamv1.IPAddressClaim](m, name)
}

// answered waits until a claim is ready and has its annotations, and returns its address.
func (m *management) answered(name string) string {
	m.T.Helper()
	require.Eventually(m.T, name+" is answered", func() bool { return m.isAnswered(name) })
	claim, address := m.claim(name), get[ipamv1.IPAddress](m, name)
	if claim == nil || address == nil {
		m.T.Fatalf("%s or its IPAddress is gone", name)
		return ""
	}
	require.Equal(m.T, "the annotation of "+name, claim.Annotations[v1alpha1.AddressAnnotation], address.Spec.Address)
	return address.Spec.Address
}

func (m *management) isAnswered(name string) bool {
	claim := m.claim(name)
	return claim != nil && claim.Status.AddressRef.Name == name && claim.Annotations[v1alpha1.IDAnnotation] != "" &&
		meta.IsStatusConditionTrue(claim.Status.Conditions, "Ready")
}

// answers asks for addresses from "lan", and returns them as Holdings does.
func (m *management) answers(names ...string) map[string]string {
	m.T.Helper()
	m.ask(lan, names...)
	addresses := map[string]string{}
	for _, name := range names {
		addresses[name] = m.answered(name)
	}
	return addresses
}

// keeps requires that the claims, and nothing else in the store, have these addresses.
func (m *management) keeps(addresses map[string]string) {
	m.T.Helper()
	for name, address := range addresses {
		require.Equal(m.T, "the address of "+name, m.answered(name), address)
	}
	require.Equal(m.T, "the store", m.Holdings(), addresses)
}

// shows waits until a condition has the reason and a message with the text.
func (m *management) shows(conditions func() []metav1.Condition, reason, text string) {
	m.T.Helper()
	var last []metav1.Condition
	defer func() {
		if m.T.Failed() {
			m.T.Logf("the conditions were %+v", last)
		}
	}()
	require.Eventually(m.T, fmt.Sprintf("a condition says %s and %q", reason, text), func() bool {
		last = conditions()
		return len(last) == 1 && last[0].Reason == reason && strings.Contains(last[0].Message, text)
	})
}

func (m *management) claimShows(name, reason, text string) {
	m.T.Helper()
	m.shows(func() []metav1.Condition { return m.claim(name).Status.Conditions }, reason, text)
}

// remove deletes claims and waits until they and their IPAddresses are gone.
func (m *management) remove(names ...string) {
	m.T.Helper()
	for _, name := range names {
		m.delete(m.claim(name))
	}
	m.gone(names...)
}

func (m *management) gone(names ...string) {
	m.T.Helper()
	for _, name := range names {
		require.Eventually(m.T, name+" is gone", func() bool { return m.claim(name) == nil && get[ipamv1.IPAddress](m, name) == nil })
	}
}

// settle returns once the controller has had its turn at all that came before, so that a test can look for what it did not do.
func (m *management) settle() {
	m.T.Helper()
	name := "settle-" + strings.ToLower(rand.Text()[:8])
	m.create(kube.Claim(m.namespace, name, "", kube.PoolRef("ConsulIPPool", "absent")))
	m.claimShows(name, "PoolNotReady", "does not exist")
	m.remove(name)
}

func (m *management) stored(name string) model.Claim {
	m.T.Helper()
	claims := m.Claims(model.Filter{Name: name})
	require.Equal(m.T, "claims named "+name, len(claims), 1)
	return claims[0]
}

func listener(t *testing.T) string { return fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t)) }

// serves waits until a page has the text.
func serves(t *testing.T, address, path, text string) {
	t.Helper()
	require.Eventually(t, fmt.Sprintf("%s has %q", path, text), func() bool {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return strings.Contains(string(body), text)
	})
}
