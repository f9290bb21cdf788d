package controller_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/kube"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

// backup holds a namespace's objects by kind.
type backup map[string][]unstructured.Unstructured

// kinds is in the order of both clusterctl, which follows owners, and Velero, which sorts by name.
var kinds = []metav1.TypeMeta{
	{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster"},
	{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ConsulIPPool"},
	{APIVersion: ipamv1.GroupVersion.String(), Kind: "IPAddressClaim"},
	{APIVersion: ipamv1.GroupVersion.String(), Kind: "IPAddress"},
}

func (m *management) backUp() backup {
	saved := backup{}
	for _, kind := range kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersionKind())
		require.NoError(m.T, m.server.Client.List(m.T.Context(), &list, client.InNamespace(m.namespace)))
		saved[kind.Kind] = list.Items
	}
	return saved
}

// copyIn creates a copy with a new UID and no status. Owners are translated by uids, and dropped if that is nil.
func (m *management) copyIn(original *unstructured.Unstructured, uids map[types.UID]types.UID) {
	m.T.Helper()
	object, owners := original.DeepCopy(), original.GetOwnerReferences()
	for i := range owners {
		owners[i].UID = uids[owners[i].UID]
	}
	if object.SetOwnerReferences(owners); uids == nil {
		object.SetOwnerReferences(nil)
	}
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	require.NoError(m.T, client.IgnoreAlreadyExists(m.server.Client.Create(m.T.Context(), object)))
	if uids != nil {
		uids[original.GetUID()] = object.GetUID()
	}
}

// moveTo replays `clusterctl move`, up to where it resumes the target.
func (m *management) moveTo(target *management) {
	m.pause("prod", true)
	saved, uids := m.backUp(), map[types.UID]types.UID{}
	for _, kind := range kinds {
		for _, object := range saved[kind.Kind] {
			target.copyIn(&object, uids)
		}
	}
	for i := range kinds {
		for _, object := range saved[kinds[len(kinds)-1-i].Kind] {
			object.SetAnnotations(nil)
			m.patch(&object, `{"metadata": {"annotations": null}}`)
			m.annotate(&object, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
			m.delete(&object)
			if len(object.GetFinalizers()) > 0 {
				m.settle()
				m.patch(&object, `{"metadata": {"finalizers": null}}`)
			}
		}
	}
}

// restore replays Velero, and gives the controller time to act after each kind.
func (m *management) restore(saved backup) {
	for _, kind := range kinds {
		for _, object := range saved[kind.Kind] {
			m.copyIn(&object, nil)
		}
		m.settle()
	}
}

// populate gives the Cluster three machines, a VIP and two service addresses, none of them the next that the pool would pick.
func (m *management) populate() map[string]string {
	held := m.answers("w3", "w2", "w1")
	m.patch(get[clusterv1.Cluster](m, "prod"), `{"metadata": {"annotations": {%q: "lan", %q: "lan", %q: "2"}}}`,
		v1alpha1.VIPPoolAnnotation, v1alpha1.ServicePoolAnnotation, v1alpha1.ServiceCountAnnotation)
	m.clusterShows("prod", "Ready", "")
	for _, name := range []string{"prod-vip", "prod-service-0", "prod-service-1"} {
		held[name] = m.answered(name)
	}
	return held
}

func (m *management) tearDown() {
	m.T.Helper()
	m.remove("w1", "w2", "w3")
	m.delete(get[clusterv1.Cluster](m, "prod"))
	m.gone("prod-vip", "prod-service-0", "prod-service-1")
}

func TestMoveThereAndBack(t *testing.T) {
	source := newManagement(t, "10.0.0.10-10.0.0.29")
	target := source.twin()
	metrics := listener(t)
	controller := source.start("--owner-prefix", "source/", "--metrics-bind-address", metrics)
	target.start("--owner-prefix", "target/")
	held := source.populate()
	// A claim with no Cluster is never paused, so only clusterctl's annotation protects it.
	source.create(kube.Claim(source.namespace, "loose", "", lan))
	held["loose"] = source.answered("loose")
	id := source.stored("w1").ID

	source.moveTo(target)
	// By the time that the source reports a true orphan, it would have reported what it moved.
	request := model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: "gone", Name: "orphan", Namespace: source.namespace}}
	bearer := model.Bearer{Name: "orphan", Token: model.NewToken("", "orphan"), Copy: model.Copy{Site: "source/", UID: "gone"}}
	require.Must(source.Core.Bind(t.Context(), ipam.BindRequest{Bearer: bearer, Request: request}))
	serves(t, metrics, "/metrics", "ipam_controller_orphaned_claims 1")
	require.Equal(t, "claims that the log advises to release", strings.Count(controller.Stderr(), "ipam release"), 1)
	require.NoError(t, source.Core.Unbind(t.Context(), bearer))
	target.pause("prod", false)
	target.keeps(held)
	require.Equal(t, "the owner", target.stored("w1").Owner, "target/"+target.namespace+"/prod")
	target.moveTo(source)
	source.pause("prod", false)
	source.keeps(held)
	require.Equal(t, "the id", source.stored("w1").ID, id)

	source.tearDown()
	source.RequireNames("loose")
}

func TestRestoreIntoANewManagementCluster(t *testing.T) {
	lost := newManagement(t, "10.0.0.10-10.0.0.29")
	controller := lost.start()
	held := lost.populate()
	saved := lost.backUp()
	newer := lost.answers("newer")
	controller.Close()

	m, metrics := lost.twin(), listener(t)
	controller = m.start("--metrics-bind-address", metrics)
	m.restore(saved)
	for name, address := range held {
		require.Equal(t, "the address of "+name, m.answered(name), address)
		require.Equal(t, "the owners of its IPAddress", len(get[ipamv1.IPAddress](m, name).OwnerReferences), 2)
	}
	maps.Copy(held, newer)
	require.Equal(t, "the store", m.Holdings(), held)

	serves(t, metrics, "/metrics", "ipam_controller_orphaned_claims 1")
	require.Text(t, controller.Stderr(), "ipam release "+m.stored("newer").ID.String())
	m.tearDown()
	m.RequireNames("newer")
}

func TestRehearsalBesideTheOriginal(t *testing.T) {
	original := newManagement(t, "10.0.0.10-10.0.0.29")
	original.start()
	held := original.answers("w1")
	rehearsal := original.twin()
	rehearsal.start()
	rehearsal.restore(original.backUp())
	original.claimShows("w1", "Contested", "ipam release")
	rehearsal.keeps(held)

	rehearsal.remove("w1")
	require.Equal(t, "the claim after the rehearsal", original.stored("w1").Binding.Contested, true)
	original.keeps(held)
	original.remove("w1")
	original.OK("release", original.stored("w1").ID.String(), "--yes")
	original.RequireNames()
}

func TestDisplacedCopyNeverReleases(t *testing.T) {
	old := newManagement(t, "10.0.0.10-10.0.0.29")
	controller := old.start()
	held := old.answers("w1")
	controller.Close()
	m := old.twin()
	m.start()
	m.restore(old.backUp())
	m.keeps(held)
	revision := m.stored("w1").Revision

	old.delete(old.claim("w1"))
	old.start()
	old.gone("w1")
	require.Equal(t, "the claim's revision", m.stored("w1").Revision, revision)
	m.remove("w1")
	m.RequireNames()
}

func TestCopiedAndReusedNames(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.29")
	metrics := listener(t)
	m.start("--metrics-bind-address", metrics)
	held := m.answers("w1")
	copied := kube.Claim(m.namespace, "w2", "prod", lan)
	copied.Annotations, copied.Finalizers = m.claim("w1").Annotations, m.claim("w1").Finalizers
	m.create(copied)
	m.claimShows("w2", "AllocationFailed", "copied")
	revision := m.stored("w1").Revision
	m.remove("w2")
	m.keeps(held)
	require.Equal(t, "the original's revision", m.stored("w1").Revision, revision)

	// A claim that is removed by force leaves its address held, and its name free for another.
	m.pause("prod", true)
	m.settle()
	m.patch(m.claim("w1"), `{"metadata": {"finalizers": null}}`)
	m.delete(m.claim("w1"))
	require.Eventually(t, "the garbage collector has seen that", func() bool { return len(get[ipamv1.IPAddress](m, "w1").OwnerReferences) == 1 })
	m.pause("prod", false)
	require.Equal(t, "the second claim of the name", m.answers("w1")["w1"], "10.0.0.11")
	serves(t, metrics, "/metrics", "ipam_controller_orphaned_claims 1")
}

func TestClaimLostByTheStore(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.12")
	controller := m.start()
	held := m.answers("w1", "w2")
	m.delete(get[v1alpha1.ConsulIPPool](m, "lan"))
	m.ReleaseByHand(model.Filter{Name: "w1"})
	require.Eventually(t, "w1 is restored, even with no pool object", func() bool { return len(m.Holdings()) == 2 })
	m.keeps(held)

	controller.Close()
	m.ReleaseByHand(model.Filter{Name: "w2"})
	m.Take("intruder", "lan", held["w2"])
	m.start()
	m.claimShows("w2", "AllocationFailed", `"intruder"`)
	require.Equal(t, "the IPAddress of w2", get[ipamv1.IPAddress](m, "w2").Spec.Address, held["w2"])
	m.ReleaseByHand(model.Filter{Owner: "intruder"})
	m.keeps(held)
}

func TestConsulSnapshotRestore(t *testing.T) {
	t.Parallel()
	agent := testenv.Consul(t, testenv.OnDisk())
	s := site.On(t, agent, "ipam").Pool("lan", "10.0.0.10-10.0.0.29", onLAN)
	m := manage(s, first, newNamespace()).furnish()
	// A new pod has no note of the store, and without Consul's events only the objects can tell.
	m.SetHook(func(r testenv.Request) testenv.Action {
		if strings.HasPrefix(r.Path, "/v1/event/") {
			return testenv.Answer(http.StatusForbidden, "Permission denied")
		}
		return testenv.Pass()
	})
	controller := m.start()
	held := m.answers("w1")
	snapshot := require.Must(agent.SaveSnapshot())
	maps.Copy(held, m.answers("w2", "w3"))
	controller.Close()

	require.NoError(t, agent.RestoreSnapshot(snapshot))
	m.ask(lan, "new")
	m.start()
	m.claimShows("new", "PoolNotReady", "recovering")
	require.Eventually(t, "the lost claims are back", func() bool { return len(m.Holdings()) == len(held) })
	m.keeps(held)

	require.Must(m.Core.FinishRecovery(t.Context()))
	held["new"] = m.answered("new")
	m.keeps(held)
	require.Equal(t, "the pool's recovery", require.Must(m.Core.Report(t.Context(), "lan")).Recovery, nil)
}

func TestAnotherStoreIsLeftAlone(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.29")
	controller := m.start()
	held := m.answers("w1", "w2")
	controller.Close()

	astray := *m
	astray.Site = site.New(t).Pool("lan", "10.0.0.10-10.0.0.29", onLAN)
	controller = astray.start()
	m.claimShows("w1", "AllocationFailed", "never had")
	m.delete(m.claim("w2"))
	require.Eventually(t, "the release is refused", func() bool {
		return strings.Contains(require.Must(m.server.Kubectl("events", "--namespace", m.namespace)), "ReleaseFailed")
	})
	astray.RequireNames()
	controller.Close()

	m.start()
	m.gone("w2")
	m.keeps(map[string]string{"w1": held["w1"]})
}
