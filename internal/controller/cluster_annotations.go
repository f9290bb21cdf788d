package controller

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
)

// maxServiceCount keeps the tokens well inside the limit on an object's annotations.
const maxServiceCount = 512

// use is one of the things that a Cluster's annotations can ask addresses for.
type use struct {
	label                            string
	poolKey, addressesKey, tokensKey string
	// countKey is empty for a single address.
	countKey string
}

var (
	vipUse = use{"vip", v1alpha1.VIPPoolAnnotation, v1alpha1.VIPAnnotation, v1alpha1.VIPTokenAnnotation, ""}
	uses   = []use{vipUse, {
		"service", v1alpha1.ServicePoolAnnotation, v1alpha1.ServiceAddressesAnnotation, v1alpha1.ServiceTokensAnnotation, v1alpha1.ServiceCountAnnotation,
	}}
)

// slot is one address that a Cluster lists. It has no token if the user put it there.
type slot struct {
	address netip.Addr
	token   model.Token
}

func (u use) claimName(cluster *clusterv1.Cluster, position int) string {
	if u.countKey == "" {
		return cluster.Name + "-" + u.label
	}
	return fmt.Sprintf("%s-%s-%d", cluster.Name, u.label, position)
}

// count is how many addresses the Cluster is to have. Removing the pool's annotation frees nothing.
func (u use) count(cluster *clusterv1.Cluster, listed []slot) (int, error) {
	text, isSet := cluster.Annotations[u.countKey]
	switch {
	case cluster.Annotations[u.poolKey] == "" && isSet && len(listed) == 0:
		return 0, badAnnotation(u.countKey, fmt.Errorf("it needs %s beside it", u.poolKey))
	case cluster.Annotations[u.poolKey] == "":
		return len(listed), nil
	case u.countKey == "":
		return 1, nil
	case !isSet:
		return model.DefaultSetSize, nil
	}
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 0 || count > maxServiceCount {
		return 0, badAnnotation(u.countKey, fmt.Errorf("%.100q is not a number from 0 to %d", text, maxServiceCount))
	}
	return count, nil
}

func (u use) read(cluster *clusterv1.Cluster) ([]slot, error) {
	tokens := splitList(cluster.Annotations[u.tokensKey])
	ranges, err := addrs.ParseRanges(splitList(cluster.Annotations[u.addressesKey])...)
	if err != nil {
		return nil, badAnnotation(u.addressesKey, err)
	}
	slots := make([]slot, len(ranges))
	for i, entry := range ranges {
		if slots[i].address = entry.Range.From(); entry.Range.To() != slots[i].address {
			return nil, badAnnotation(u.addressesKey, fmt.Errorf("%s is more than one address", entry))
		}
		if i >= len(tokens) {
			continue
		}
		slots[i].token = model.Token(tokens[i])
		if !slots[i].token.IsFor(cluster.Namespace, u.claimName(cluster, i)) {
			return nil, model.Invalid(u.tokensKey, "The annotations %s and %s were copied from another Cluster. Remove both.", u.addressesKey, u.tokensKey)
		}
	}
	return slots, nil
}

func (u use) write(cluster *clusterv1.Cluster, slots []slot) {
	var addresses, tokens []string
	for i, s := range slots {
		text := s.address.String()
		if u.countKey != "" {
			// kube-vip takes no bare address in a list of ranges.
			text += "-" + text
		}
		addresses = append(addresses, text)
		if s.token != "" && len(tokens) == i {
			tokens = append(tokens, string(s.token))
		}
	}
	annotate(&cluster.ObjectMeta, u.addressesKey, strings.Join(addresses, ","))
	annotate(&cluster.ObjectMeta, u.tokensKey, strings.Join(tokens, ","))
}

// listsClaim reports whether the claim's address is among those that the Cluster shows as its own.
func listsClaim(cluster *clusterv1.Cluster, claim *ipamv1.IPAddressClaim) bool {
	return slices.ContainsFunc(uses, func(u use) bool {
		return slices.Contains(splitList(cluster.Annotations[u.tokensKey]), claim.Annotations[v1alpha1.TokenAnnotation])
	})
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func (s slot) addressText() string {
	if !s.address.IsValid() {
		return ""
	}
	return s.address.String()
}
