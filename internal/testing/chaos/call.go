package chaos

import (
	"context"
	"errors"
	"time"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// verb names a method of ipam.Service.
type verb string

const (
	verbClaim       verb = "claim"
	verbClaimByName verb = "claim by name"
	verbUpdate      verb = "grow, shrink or restore"
	verbRefresh     verb = "refresh"
	verbRenew       verb = "renew"
	verbRelease     verb = "release"
	verbListExpired verb = "list expired"
	verbCollect     verb = "collect"
	verbCreatePool  verb = "create child pool"
	verbUpdatePool  verb = "edit pool"
	verbDeletePool  verb = "delete child pool"
	// verbInterrupt is no method: it cancels every call under way, as Ctrl-C does.
	verbInterrupt verb = "interrupt"
)

// call is one line to a client process.
type call struct {
	Number  int
	Verb    verb
	Request model.Request    `json:",omitzero"`
	Held    model.Held       `json:",omitzero"`
	Pool    model.Definition `json:",omitzero"`
	Judged  []model.Claim    `json:",omitzero"`
	// CancelAfter, if set, cancels this call alone.
	CancelAfter time.Duration `json:",omitzero"`
}

// reply is one line from a client process.
type reply struct {
	Number int
	result
	Status model.Status `json:",omitzero"`
	Mark   model.Mark   `json:",omitzero"`
	// Each holds the results of a call on many claims.
	Each      []result `json:",omitzero"`
	Cancelled bool     `json:",omitzero"`
	// span is filled in by the caller.
	span span
}

// result is a claim, a failure, or both.
type result struct {
	Claim  model.Claim `json:",omitzero"`
	Code   model.Code  `json:",omitzero"`
	Detail string      `json:",omitzero"`
}

// codeKilled answers the calls that a client process took with it.
const codeKilled model.Code = "Client was killed"

// inDoubt reports whether the call may have taken effect, or may still.
func (r result) inDoubt() bool { return r.Code == codeKilled || r.Code == model.ErrUnknownOutcome }

func resultOf(claim model.Claim, err error) result {
	if err == nil {
		return result{Claim: claim}
	}
	r := result{Claim: claim, Code: "Untyped error", Detail: err.Error()}
	if typed, ok := errors.AsType[*model.Error](err); ok {
		r.Code = typed.Code
	}
	return r
}

func resultsOf(outcomes []model.Outcome) []result {
	results := make([]result, len(outcomes))
	for i, outcome := range outcomes {
		results[i] = resultOf(outcome.Claim, outcome.Err)
	}
	return results
}

func (c call) perform(ctx context.Context, s *ipam.Service) reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.CancelAfter > 0 {
		defer time.AfterFunc(c.CancelAfter, cancel).Stop()
	}
	var (
		r     = reply{Number: c.Number}
		grant model.Grant
		err   error
	)
	switch c.Verb {
	case verbClaim:
		grant, err = s.Claim(ctx, c.Request)
	case verbClaimByName:
		grant, err = s.ClaimByName(ctx, c.Request)
	case verbUpdate:
		grant, err = s.Update(ctx, c.Held, c.Request)
	case verbRefresh:
		var finding model.Finding
		finding, err = s.Refresh(ctx, c.Held)
		r.Status = finding.Status
	case verbRenew:
		var outcomes []model.Outcome
		outcomes, err = s.Renew(ctx, c.Request.Owner, 0)
		r.Each = resultsOf(outcomes)
	case verbRelease:
		err = s.Release(ctx, c.Held)
	case verbListExpired:
		var claims []model.Claim
		claims, err = s.Records(ctx, model.Filter{Pool: c.Pool.Name, Expired: true})
		for _, claim := range claims {
			r.Each = append(r.Each, result{Claim: claim})
		}
	case verbCollect:
		r.Each = resultsOf(s.Collect(ctx, c.Judged, nil))
	case verbCreatePool:
		_, err = s.CreatePool(ctx, c.Pool)
	case verbUpdatePool:
		_, err = s.UpdatePool(ctx, c.Pool)
	case verbDeletePool:
		var pool *model.Pool
		if pool, err = s.Pool(ctx, c.Pool.Name); err == nil {
			err = s.DeletePool(ctx, pool.Name, pool.UID)
		}
	}
	r.result, r.Mark, r.Cancelled = resultOf(grant.Claim, err), grant.Mark, ctx.Err() != nil
	return r
}
