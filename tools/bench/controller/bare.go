package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
)

// bareBurst makes the controller's four writes for each claim, as its service account and
// with values copied from a claim that it answered, and asks no store. It returns claims per second.
func (r *rig) bareBurst() float64 {
	c := r.newContender(fmt.Sprintf(consulPool, "lan"))
	var (
		pool  v1alpha1.ConsulIPPool
		ours  ipamv1.IPAddressClaimList
		model ipamv1.IPAddress
	)
	api := must(r.server.ControllerClient())
	check(r.server.Client.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: "lan"}, &pool))
	check(api.List(ctx, &ours, client.InNamespace(r.ours.namespace), client.Limit(1)))
	answered := &ours.Items[0]
	check(api.Get(ctx, client.ObjectKeyFromObject(answered), &model))

	first := maps.Clone(answered.Annotations)
	maps.DeleteFunc(first, func(key, _ string) bool { return key != v1alpha1.TokenAnnotation })
	patch := func(claim *ipamv1.IPAddressClaim, metadata, status object) client.Patch {
		metadata["resourceVersion"] = claim.ResourceVersion
		body := object{"metadata": metadata}
		if status != nil {
			body["status"] = status
		}
		return client.RawPatch(types.MergePatchType, must(json.Marshal(body)))
	}
	answer := func(claim *ipamv1.IPAddressClaim) error {
		if err := api.Patch(ctx, claim, patch(claim, object{"finalizers": answered.Finalizers, "annotations": first}, nil)); err != nil {
			return err
		}
		address := &ipamv1.IPAddress{Spec: model.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: c.namespace, Name: claim.Name, Labels: claim.Labels, Annotations: model.Annotations, Finalizers: model.Finalizers,
			OwnerReferences: model.DeepCopy().OwnerReferences,
		}}
		address.Spec.ClaimRef.Name, address.OwnerReferences[0].UID = claim.Name, pool.UID
		address.OwnerReferences[1].Name, address.OwnerReferences[1].UID = claim.Name, claim.UID
		if err := api.Create(ctx, address); err != nil {
			return err
		}
		status := object{"conditions": answered.Status.Conditions, "addressRef": object{"name": claim.Name}}
		if err := api.Status().Patch(ctx, claim, patch(claim, object{}, status)); err != nil {
			return err
		}
		return api.Patch(ctx, claim, patch(claim, object{"annotations": answered.Annotations}, nil))
	}

	cluster, claims := c.pending(r.burst)
	await := c.watch(cluster)
	time.Sleep(time.Second)
	began := time.Now()
	go inParallel(claims, answer)
	return float64(r.burst) / await(r.burst, isRecorded)[0].Sub(began).Seconds()
}

type object = map[string]any
