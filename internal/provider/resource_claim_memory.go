package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/model"
)

// privateState is the part of a state that users do not see.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// memory is what a claim keeps there: see model.Held.
type memory struct {
	// ID and Owner tell the plan of a replacement's create, which has no state, what it replaces.
	ID           model.ID   `json:"id,omitzero"`
	Owner        string     `json:"owner,omitzero"`
	AddressSpace string     `json:"address_space,omitzero"`
	Mark         model.Mark `json:"mark,omitzero"`
	Merging      []model.ID `json:"merging,omitempty"`
}

const memoryKey = "claim"

func memoryOf(g *model.Grant) memory {
	return memory{ID: g.ID, Owner: g.Owner, AddressSpace: g.Pool.AddressSpace, Mark: g.Mark, Merging: g.Merging}
}

func (m memory) write(ctx context.Context, private privateState) {
	value, _ := json.Marshal(m) // always encodes
	private.SetKey(ctx, memoryKey, value)
}

func readMemory(ctx context.Context, private privateState) memory {
	m := memory{AddressSpace: model.DefaultAddressSpace}
	if value, _ := private.GetKey(ctx, memoryKey); value != nil {
		_ = json.Unmarshal(value, &m) // what does not decode counts as never known
	}
	return m
}
