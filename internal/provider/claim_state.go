package provider

import (
	"context"
	"encoding/json"
	"time"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

func (in input) owner() string {
	return parsed(in, "owner", func(owner string) (string, error) { return owner, model.CheckOwner(owner) })
}

// request reads a configuration or a plan.
func (s *shape) request(in input) model.Request {
	r := model.Request{
		Pool: in.poolName("pool"),
		Spec: model.Spec{
			Kind:      s.kind,
			Owner:     in.owner(),
			Name:      in.text("name"),
			Labels:    in.labels("labels"),
			Selector:  in.labels("pool_selector"),
			Namespace: in.text("namespace"),
			Within:    in.ranges("within"),
			TTL:       in.duration("ttl"),
		},
	}
	s.read(in, &r)
	return r
}

// held reads what a state remembers.
func (s *shape) held(state input) model.Held {
	return model.Held{
		ID:        parsed(state, "id", model.ParseID),
		Kind:      s.kind,
		Owner:     textOf(state.values["owner"]),
		Name:      textOf(state.values["name"]),
		Blocks:    s.blocks(state),
		CreatedAt: parsed(state, "created_at", func(t string) (time.Time, error) { return time.Parse(time.RFC3339, t) }),
	}
}

// state is the one conversion from a claim to its resource.
func (s *shape) state(g *model.Grant, status model.Status) object {
	state := object{
		"id":            printed(g.ID),
		"pool":          text(g.ID.Pool()),
		"owner":         text(g.Owner),
		"name":          text(g.Name),
		"labels":        labels(g.Labels),
		"pool_selector": labels(g.Selector),
		"namespace":     text(g.Namespace),
		"within":        texts(g.Within, printed),
		"ttl":           printed(g.TTL),
		"status":        text(status),
		"created_at":    timestamp(g.CreatedAt),
		"expires_at":    timestamp(g.ExpiresAt),
		"pool_labels":   labelsOrEmpty(g.Pool.Labels),
	}
	s.render(state, g)
	return state
}

// privateState is the part of a state that users do not see.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// memory is what a claim keeps there: see model.Held.
type memory struct {
	AddressSpace string `json:"address_space,omitzero"`
}

const memoryKey = "claim"

func remember(ctx context.Context, private privateState, pool *model.Pool) {
	value, _ := json.Marshal(memory{AddressSpace: pool.AddressSpace}) // always encodes
	private.SetKey(ctx, memoryKey, value)
}

func recall(ctx context.Context, private privateState, held model.Held) model.Held {
	m := memory{AddressSpace: model.DefaultAddressSpace}
	if value, _ := private.GetKey(ctx, memoryKey); value != nil {
		_ = json.Unmarshal(value, &m) // without it, a claim is only looked up more slowly
	}
	held.AddressSpace = m.AddressSpace
	return held
}
