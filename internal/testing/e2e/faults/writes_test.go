package faults_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

type answer struct {
	grant model.Grant
	err   error
}

func inBackground(call func() (model.Grant, error)) <-chan answer {
	answered := make(chan answer, 1)
	go func() {
		grant, err := call()
		answered <- answer{grant, err}
	}()
	return answered
}

func TestWriteThatWasOvertakenFailsAndIsRetried(t *testing.T) {
	t.Parallel()
	for name, destroysSession := range map[string]bool{"session destroyed": true, "session alive": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			write, slow := s.holdFirstWrite(), s.proxied()
			answered := inBackground(func() (model.Grant, error) { return slow.Claim(t.Context(), node("slow")) })
			if session := <-write.arrived; destroysSession {
				_, err := s.agent.Client().Session().Destroy(session, nil)
				check(t, err)
			}
			first := claim(t, s.direct, node("quick"))
			write.deliverAndRequireRefusal(t)

			second := <-answered
			check(t, second.err)
			if got := slices.Concat(first.Addresses(), second.grant.Addresses()); !slices.Equal(got, []string{"10.0.0.1", "10.0.0.2"}) {
				t.Errorf("the two claims got %v", got)
			}
			requireClaims(t, s.direct, first.ID.String(), second.grant.ID.String())
		})
	}
}

func TestWriteOfACancelledClaimCannotLandLater(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	write, service := s.holdFirstWrite(), s.proxied()
	ctx, cancel := context.WithCancel(t.Context())
	answered := inBackground(func() (model.Grant, error) { return service.Claim(ctx, node("a")) })
	<-write.arrived
	cancel()
	if err := (<-answered).err; !errors.Is(err, model.ErrInterrupted) {
		t.Fatalf("got %v, want an interruption", err)
	}
	write.deliverAndRequireRefusal(t)
	requireClaims(t, s.direct)
}

func TestCancelledShrinkThatLandedIsReported(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	request := model.Request{Spec: model.Spec{Kind: model.KindVIPSet, Owner: "a"}, Size: 3}
	set := claim(t, s.direct, request)
	committed, service := s.loseFirstReply(), s.proxied()
	ctx, cancel := context.WithCancel(t.Context())
	request.Size = 1
	answered := inBackground(func() (model.Grant, error) { return service.Update(ctx, set.Held(), request) })
	<-committed
	cancel()
	// Told that nothing happened, the holder would go on using two addresses that are free.
	if got := <-answered; got.err != nil || !slices.Equal(got.grant.Blocks, set.Blocks[:1]) {
		t.Errorf("got %v and %v, want the set of one that the store has", got.grant.Blocks, got.err)
	}
}

func TestClaimInDoubtStaysInItsPool(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// The claim fills the pool that is tried first, so a blind retry would go on to lan.
	createPool(t, s.direct, "first", "10.1.0.5")
	s.onFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
	grant := claim(t, s.proxied(), node("a"))
	if grant.Pool.Name != "first" {
		t.Errorf("the claim is in pool %q", grant.Pool.Name)
	}
	requireClaims(t, s.direct, grant.ID.String())
}

func TestPoolEditsSurviveLostReplies(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	prefix := claim(t, s.direct, model.Request{Spec: model.Spec{Kind: model.KindPrefix, Owner: "a"}, PrefixLength: 28})
	service := s.proxied()
	drop := func(testenv.Transaction) testenv.Action { return testenv.DropReply() }

	s.onFirstWrite(drop)
	child, err := service.CreatePool(t.Context(), model.Definition{Name: "child", Parent: prefix.ID, Subnets: []model.Subnet{{CIDR: prefix.Blocks[0]}}})
	check(t, err)
	s.onFirstWrite(drop)
	check(t, service.DeletePool(t.Context(), child.Name, child.UID))
	s.onFirstWrite(drop)
	check(t, service.Release(t.Context(), prefix.Held()))
	requireClaims(t, s.direct)
}
