package ipam_test

import (
	"context"
	"errors"
	"testing"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func bindRequest(token model.Token, uid string) ipam.BindRequest {
	request := site.Node("ns/prod")
	request.Name = "w1"
	return ipam.BindRequest{
		Bearer:  model.Bearer{Namespace: "ns", Name: "w1", Token: token, Copy: model.Copy{Site: "site", UID: uid}},
		Request: request,
		Confirm: func(context.Context) error { return nil },
	}
}

// A leader that stalls after making a token wakes up to find that its successor has used it.
func TestNewTokenThatWasUsedMeanwhile(t *testing.T) {
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.0/24")
		b := bindRequest(model.NewToken("ns", "w1"), "uid")
		successors := require.Must(s.Open().Bind(t.Context(), b))
		b.IsNew = true
		stalled := require.Must(s.Open().Bind(t.Context(), b))
		require.Equal(t, "the address", stalled.Blocks, successors.Blocks)
		site.RequireClaims(t, s.Core, successors.ID.String())
	})
}

func TestOutdatedCopyChangesNothing(t *testing.T) {
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
	token, errPaused := model.NewToken("ns", "w1"), errors.New("it was paused meanwhile")
	source, target := bindRequest(token, "source"), bindRequest(token, "target")
	source.Bearer.Address = require.Must(s.Core.Bind(t.Context(), source)).Blocks[0].Addr()
	require.Must(s.Core.Bind(t.Context(), target))

	source.Confirm = func(context.Context) error { return errPaused }
	_, err := s.Core.Bind(t.Context(), source)
	require.Equal(t, "the attempt to contest", err, errPaused)
	require.NoError(t, s.Core.Unbind(t.Context(), target.Bearer))
	_, err = s.Core.Bind(t.Context(), source)
	require.Equal(t, "the attempt to restore", err, errPaused)
	site.RequireClaims(t, s.Core)
}

func TestRestoredCopyRevivesItsRetainedClaim(t *testing.T) {
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
	deleted := bindRequest(model.NewToken("ns", "w1"), "deleted")
	deleted.Request.Retain = require.Must(model.ParseDuration("1h"))
	before := require.Must(s.Core.Bind(t.Context(), deleted))
	require.NoError(t, s.Core.Unbind(t.Context(), deleted.Bearer))

	restored := deleted
	restored.Bearer.Copy.UID, restored.Bearer.Address = "restored", before.Blocks[0].Addr()
	after := require.Must(s.Core.Bind(t.Context(), restored))
	require.Equal(t, "it is retained", after.IsRetained(), false)
	site.RequireClaims(t, s.Core, before.ID.String())
}
