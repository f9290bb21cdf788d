package model

import (
	"strings"

	"terraform-provider-ipam/internal/addrs"
)

// MaxQuotas bounds the quotas of one pool.
const MaxQuotas = 64

// Quota limits the addresses that some owners hold in a pool. A nil limit is none.
type Quota struct {
	Owners Pattern      `json:"owners"`
	Each   *addrs.Count `json:"each,omitzero"`
	Total  *addrs.Count `json:"total,omitzero"`
}

// QuotaUse is a quota with what its owners hold together.
type QuotaUse struct {
	Quota
	Used addrs.Count `json:"used"`
}

// CheckQuotas refuses quotas that are past the limit, or limit nothing.
func CheckQuotas(quotas []Quota) error {
	if len(quotas) > MaxQuotas {
		return Errorf(ErrLimit, "There are %d quotas, and the limit is %d.", len(quotas), MaxQuotas).At("quotas")
	}
	for _, q := range quotas {
		if q.Owners == "" || (q.Each == nil && q.Total == nil) {
			return Invalid("quotas", "A quota needs owners, such as ci-* or *, and a limit for each of them or in total.")
		}
		if err := CheckText("quotas", string(q.Owners)); err != nil {
			return err
		}
	}
	return nil
}

// Pattern is an owner in which each * stands for any text.
type Pattern string

// Matches reports whether the whole of the owner fits the pattern.
func (p Pattern) Matches(owner string) bool {
	start, pattern, hasStar := strings.Cut(string(p), "*")
	rest, ok := strings.CutPrefix(owner, start)
	if !hasStar {
		return ok && rest == ""
	}
	for ok {
		var part string
		if part, pattern, hasStar = strings.Cut(pattern, "*"); !hasStar {
			return strings.HasSuffix(rest, part)
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return false
}
