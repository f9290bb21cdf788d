package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

// printEnv sets every variable of the claim's kind, empty ones too, so that none is left over
// from an earlier claim. Users' text is only ever a quoted value, never a variable's name.
func (a *app) printEnv(j report.Grant) {
	set := func(name, text string) { fmt.Fprintf(a.out, "IPAM_%s=%s\n", name, shellWord(text)) }
	setHost := func(prefix string, host *report.Host) {
		host = cmp.Or(host, &report.Host{})
		set(prefix+"ADDRESS", textOf(report.OrNull(host.Address)))
		set(prefix+"ADDRESS_CIDR", textOf(host.AddressCIDR))
		set(prefix+"PREFIX_LENGTH", textOf(host.PrefixLength))
		set(prefix+"SUBNET", textOf(host.Subnet))
		set(prefix+"SUBNET_LABELS", labelsAsJSON(host.SubnetLabels))
		set(prefix+"GATEWAY", textOf(host.Gateway))
		set(prefix+"DNS_SERVERS", strings.Trim(fmt.Sprint(host.DNSServers), "[]"))
	}
	set("ID", j.ID.String())
	set("KIND", textOf(j.Kind))
	set("POOL", j.Pool)
	set("OWNER", textOf(j.Owner))
	set("NAME", textOf(j.Name))
	set("LABELS", labelsAsJSON(j.Labels))
	set("POOL_LABELS", labelsAsJSON(j.PoolLabels))
	set("EXPIRES_AT", report.Timestamp(*cmp.Or(j.ExpiresAt, &time.Time{})))
	set("ADDRESSES", strings.Join(j.Addresses, " "))
	switch *j.Kind {
	case model.KindPrefix:
		set("CIDR", j.CIDR)
		set("PREFIX_LENGTH", textOf(j.PrefixLength))
		set("FIRST_ADDRESS", j.FirstAddress.String())
		set("LAST_ADDRESS", j.LastAddress.String())
	case model.KindVIPSet:
		set("HOST_CIDRS", strings.Join(j.HostCIDRs, " "))
		set("RANGES", strings.Join(j.Ranges, " "))
	case model.KindVIP:
		set("ENDPOINT", j.Endpoint)
		set("URL", j.URL)
		fallthrough
	case model.KindNode:
		setHost("", j.Host)
		setHost("IPV4_", j.IPv4)
		setHost("IPV6_", j.IPv6)
	}
}

func textOf[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// shellWord writes text so that a POSIX shell reads it as one word, and runs none of it.
func shellWord(text string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/"
	if text != "" && strings.Trim(text, harmless) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
