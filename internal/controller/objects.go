package controller

import (
	"cmp"
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// deleteForMove is what clusterctl puts on the source's objects before it deletes them.
const deleteForMove = "clusterctl.cluster.x-k8s.io/delete-for-move"

// isPaused also holds for the source of a move, which is clusterctl's to delete.
func isPaused(object client.Object) bool {
	_, paused := object.GetAnnotations()[clusterv1.PausedAnnotation]
	_, moving := object.GetAnnotations()[deleteForMove]
	cluster, isCluster := object.(*clusterv1.Cluster)
	return paused || moving || (isCluster && ptr.Deref(cluster.Spec.Paused, false))
}

func isDeleting(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

func (b *base) passesFilter(object client.Object) bool {
	return b.WatchFilter == "" || object.GetLabels()[clusterv1.WatchLabel] == b.WatchFilter
}

func clusterNameOf(claim *ipamv1.IPAddressClaim) string {
	return cmp.Or(claim.Spec.ClusterName, claim.Labels[clusterv1.ClusterNameLabel])
}

// find returns nil for an object that does not exist.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	object := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// patch writes what edit changes, if anything, unless the object has changed since it was read.
func (b *base) patch(ctx context.Context, object client.Object, edit func()) error {
	if patch := diff(object, edit); patch != nil {
		return b.client.Patch(ctx, object, patch)
	}
	return nil
}

// patchStatus is patch for the status.
func (b *base) patchStatus(ctx context.Context, object client.Object, edit func()) error {
	if patch := diff(object, edit); patch != nil {
		return b.client.Status().Patch(ctx, object, patch)
	}
	return nil
}

func diff(object client.Object, edit func()) client.Patch {
	before := object.DeepCopyObject().(client.Object)
	edit()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// annotate removes the annotation if the value is empty.
func annotate(object *metav1.ObjectMeta, key, value string) {
	if value == "" {
		delete(object.Annotations, key)
		return
	}
	metav1.SetMetaDataAnnotation(object, key, value)
}

func (b *base) warn(object client.Object, reason, message string) {
	// The API server refuses a longer note.
	const maxNote = 1024
	b.events.Eventf(object, nil, corev1.EventTypeWarning, reason, "Reconcile", "%s", strings.ToValidUTF8(message[:min(len(message), maxNote)], ""))
}

// retryIfStale keeps the failures of a cache that is a moment behind out of the log.
func retryIfStale(result reconcile.Result, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return result, nil
}
