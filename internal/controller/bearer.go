package controller

import (
	"cmp"
	"encoding/json"
	"errors"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// bearerOf reads what a claim and its IPAddress, which may be nil, remember of the store.
// The IPAddress comes first: it is what the machine was given, and its spec cannot be edited.
// With an error it still returns all that could be read.
func (b *base) bearerOf(claim *ipamv1.IPAddressClaim, address *ipamv1.IPAddress) (model.Bearer, error) {
	token, id, host := claim.Annotations[v1alpha1.TokenAnnotation], claim.Annotations[v1alpha1.IDAnnotation], claim.Annotations[v1alpha1.AddressAnnotation]
	if address != nil {
		token = cmp.Or(address.Annotations[v1alpha1.TokenAnnotation], token)
		id = cmp.Or(address.Annotations[v1alpha1.IDAnnotation], id)
		host = address.Spec.Address
	}
	bearer := model.Bearer{
		Namespace: claim.Namespace, Name: claim.Name, Token: model.Token(token),
		Copy: model.Copy{Site: b.site, UID: string(claim.UID)},
	}
	var idErr, hostErr, markErr error
	if id != "" {
		bearer.ID, idErr = model.ParseID(id)
	}
	if host != "" {
		bearer.Address, hostErr = addrs.ParseAddr(host)
	}
	if mark := claim.Annotations[v1alpha1.MarkAnnotation]; mark != "" {
		markErr = json.Unmarshal([]byte(mark), &bearer.Mark)
	}
	return bearer, errors.Join(
		badAnnotation(v1alpha1.IDAnnotation, idErr), badAnnotation(v1alpha1.AddressAnnotation, hostErr), badAnnotation(v1alpha1.MarkAnnotation, markErr))
}

func badAnnotation(key string, cause error) error {
	if cause == nil {
		return nil
	}
	return model.Invalid(key, "In the annotation %s: %s. Correct it, or remove it.", key, model.SentenceOf(cause))
}

// remember writes a bound claim into the annotations.
func remember(claim *ipamv1.IPAddressClaim, bearer *model.Bearer, bound *model.Grant) {
	annotate(&claim.ObjectMeta, v1alpha1.TokenAnnotation, string(bearer.Token))
	annotate(&claim.ObjectMeta, v1alpha1.IDAnnotation, bound.ID.String())
	annotate(&claim.ObjectMeta, v1alpha1.AddressAnnotation, bound.Blocks[0].Addr().String())
	mark, _ := json.Marshal(bound.Mark) // never fails
	annotate(&claim.ObjectMeta, v1alpha1.MarkAnnotation, string(mark))
}
