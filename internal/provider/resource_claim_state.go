package provider

import (
	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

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
			Retain:    in.duration("retain"),
		},
	}
	k.read(in, &r)
	return r
}

// held reads what a state remembers.
func (k *claimKind) held(state input, m memory) model.Held {
	held := model.Held{
		ID: parsed(state, "id", model.ParseID), Kind: k.kind, Owner: state.String("owner"), Name: state.String("name"), CreatedAt: state.time("created_at"),
		AddressSpace: m.AddressSpace, Mark: m.Mark, Merging: m.Merging,
	}
	k.recall(state, &held)
	return held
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
		"retain":        raw.Printed(g.Retain),
		"status":        raw.Text(status),
		"created_at":    raw.Timestamp(g.CreatedAt),
		"expires_at":    raw.Timestamp(g.ExpiresAt),
		"pool_labels":   labels(report.OrNoLabels(g.Pool.Labels)),
	})
	k.render(state, g)
	return state
}
