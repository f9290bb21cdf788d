package consul

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/store"
)

// listTimeout is ample for an agent that answers from its memory, even on a starved machine.
const listTimeout = requestTimeout / 2

var _ store.Announcer = (*Store)(nil)

// Announce fires a user event.
func (s *Store) Announce(ctx context.Context, name string, payload []byte) error {
	// The last one is sent at exit.
	return eventRequest(ctx, exitTimeout, name, func(ctx context.Context) error {
		_, _, err := s.client.Event().Fire(&api.UserEvent{Name: name, Payload: payload}, writeOptions(ctx))
		return err
	})
}

// Announcements lists what the agent that is called holds: the last 256 events of all names.
func (s *Store) Announcements(ctx context.Context, name string) (payloads [][]byte, err error) {
	err = eventRequest(ctx, listTimeout, name, func(ctx context.Context) error {
		events, _, err := s.client.Event().List(name, new(api.QueryOptions).WithContext(ctx))
		for _, event := range events {
			payloads = append(payloads, event.Payload)
		}
		return err
	})
	return payloads, err
}

// CanAnnounce offers an event that is too large to be sent, which Consul finds only after it
// has checked the token. A real one would push an older event out of the agents' memory.
func (s *Store) CanAnnounce(ctx context.Context, name string) error {
	const beyondAnyLimit = 10 << 10
	err := s.Announce(ctx, name, make([]byte, beyondAnyLimit))
	if status, ok := errors.AsType[*statusError](err); ok && strings.Contains(status.text, "user event exceeds") {
		return nil
	}
	return err
}

// eventRequest is unlike Store.request in that its failure says nothing about the address.
func eventRequest(ctx context.Context, limit time.Duration, name string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := call(ctx); err != nil {
		return classify(err, store.DeniedError{Right: store.FireEvent, Key: name})
	}
	return nil
}
