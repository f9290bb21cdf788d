package provider

import (
	"context"
	"encoding/json"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/provider/raw"
)

func (in input) owner() string {
	return parsed(in, "owner", func(owner string) (string, error) { return owner, model.CheckOwner(owner) })
}

// request reads a configuration or a plan.
func (k *claimKind) request(in input) model.Request {
	r := model.Request{
		Pool: in.poolName("pool"),
		Spec: model.Spec{
			Kind:      k.kind,
			Owner:     in.owner(),
			Name:      in.text("name"),
			Labels:    in.labels("labels"),
			Selector:  in.labels("pool_selector"),
			Namespace: in.text("namespace"),
			Within:    in.ranges("within"),
			TTL:       in.duration("ttl"),
		},
	}
	k.read(in, &r)
	return r
}

// held reads what a state remembers.
func (k *claimKind) held(state input) model.Held {
	return model.Held{
		ID:        parsed(state, "id", model.ParseID),
		Kind:      k.kind,
		Owner:     state.String("owner"),
		Name:      state.String("name"),
		Blocks:    k.blocks(state),
		CreatedAt: state.time("created_at"),
	}
}

// state is the one conversion from a claim to its resource.
func (k *claimKind) state(g *model.Grant, status model.Status) raw.Object {
	state := k.schema.New(raw.Values{
		"id":            raw.Printed(g.ID),
		"pool":          raw.Text(g.ID.Pool()),
		"owner":         raw.Text(g.Owner),
		"name":          raw.Text(g.Name),
		"labels":        labels(g.Labels),
		"pool_selector": labels(g.Selector),
		"namespace":     raw.Text(g.Namespace),
		"within":        texts(g.Within, raw.Printed),
		"ttl":           raw.Printed(g.TTL),
		"status":        raw.Text(status),
		"created_at":    raw.Timestamp(g.CreatedAt),
		"expires_at":    raw.Timestamp(g.ExpiresAt),
		"pool_labels":   labels(report.OrNoLabels(g.Pool.Labels)),
	})
	k.render(state, g)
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
