package faults_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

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
			s := withLAN(t)
			write, slow := s.HoldFirstWrite(), s.Open()
			answered := inBackground(func() (model.Grant, error) { return slow.Claim(t.Context(), site.Node("slow")) })
			if session := <-write.Arrived; destroysSession {
				_, err := s.Agent.Client().Session().Destroy(session, nil)
				require.NoError(t, err)
			}
			first := site.Claim(t, s.Core, site.Node("quick"))
			write.DeliverAndRequireRefusal(t)

			second := <-answered
			require.NoError(t, second.err)
			if got := slices.Concat(first.Addresses(), second.grant.Addresses()); !slices.Equal(got, []string{"10.0.0.1", "10.0.0.2"}) {
				t.Errorf("the two claims got %v", got)
			}
			site.RequireClaims(t, s.Core, first.ID.String(), second.grant.ID.String())
		})
	}
}

func TestWriteOfACancelledClaimCannotLandLater(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	write, service := s.HoldFirstWrite(), s.Open()
	ctx, cancel := context.WithCancel(t.Context())
	answered := inBackground(func() (model.Grant, error) { return service.Claim(ctx, site.Node("a")) })
	<-write.Arrived
	cancel()
	if err := (<-answered).err; !errors.Is(err, model.ErrInterrupted) {
		t.Fatalf("got %v, want an interruption", err)
	}
	write.DeliverAndRequireRefusal(t)
	site.RequireClaims(t, s.Core)
}

func TestCancelledShrinkThatLandedIsReported(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	request := model.Request{Spec: model.Spec{Kind: model.KindVIPSet, Owner: "a"}, Size: 3}
	set := site.Claim(t, s.Core, request)
	committed, service := s.LoseFirstReply(), s.Open()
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
	s := withLAN(t)
	// The claim fills the pool that is tried first, so a blind retry would go on to lan.
	site.CreatePool(t, s.Core, "first", "10.1.0.5")
	s.OnFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
	grant := site.Claim(t, s.Open(), site.Node("a"))
	if grant.Pool.Name != "first" {
		t.Errorf("the claim is in pool %q", grant.Pool.Name)
	}
	site.RequireClaims(t, s.Core, grant.ID.String())
}

func TestPoolEditsSurviveLostReplies(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	prefix := site.Claim(t, s.Core, model.Request{Spec: model.Spec{Kind: model.KindPrefix, Owner: "a"}, PrefixLength: 28})
	service := s.Open()
	drop := func(testenv.Transaction) testenv.Action { return testenv.DropReply() }

	s.OnFirstWrite(drop)
	child, err := service.CreatePool(t.Context(), model.Definition{Name: "child", Parent: prefix.ID, Subnets: []model.Subnet{{CIDR: prefix.Blocks[0]}}})
	require.NoError(t, err)
	s.OnFirstWrite(drop)
	require.NoError(t, service.DeletePool(t.Context(), child.Name, child.UID))
	s.OnFirstWrite(drop)
	require.NoError(t, service.Release(t.Context(), prefix.Held()))
	site.RequireClaims(t, s.Core)
}

func TestCancelledGroupThatLandedIsReported(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	committed, service := s.LoseFirstReply(), s.Open()
	ctx, cancel := context.WithCancel(t.Context())
	request := model.Request{Spec: model.Spec{Kind: model.KindNodeGroup, Owner: "a"}, Nodes: []string{"x", "y"}}
	answered := inBackground(func() (model.Grant, error) { return service.Claim(ctx, request) })
	<-committed
	cancel()
	if got := <-answered; got.err != nil || len(got.grant.Blocks) != 2 {
		t.Errorf("got %v and %v, want the group that the store has", got.grant.Blocks, got.err)
	}
}
