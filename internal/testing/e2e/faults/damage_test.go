package faults_test

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/consul/api"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// fillPages makes more claims than a head holds, and returns the first.
func fillPages(t *testing.T, service *ipam.Service, r model.Request) model.Grant {
	t.Helper()
	first := site.Claim(t, service, r)
	var group errgroup.Group
	for range 200 {
		group.Go(func() error {
			_, err := service.Claim(t.Context(), r)
			return err
		})
	}
	require.NoError(t, group.Wait())
	return first
}

// Whatever one key is turned into, each read gives the true answer or an error that names the
// key, and a held address is never handed out.
func TestDamagedKeyIsNeverReadAsFreeSpace(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	grant := fillPages(t, s.Core, site.Node("a"))
	site.CreatePool(t, s.Core, "other", "10.1.0.0/24")
	intruder, neighbour := site.Node("b"), site.Node("b")
	intruder.Pool, intruder.Asked, neighbour.Pool = "lan", addrs.Host(grant.Blocks[0].Addr()), "other"

	kv, reads := s.Agent.Client().KV(), readsOf(grant)
	delete(reads, "check")
	_, serial, _ := strings.Cut(grant.ID.String(), ":")
	for _, name := range []string{"format", "catalog", "pools/lan", "ledgers/lan/head", "ledgers/lan/pages/00000001", "ledgers/lan/claims/" + serial} {
		key := s.Prefix + "/" + name
		sound, _, err := kv.Get(key, nil)
		if sound == nil {
			t.Fatalf("there is no key %s: %v", key, err)
		}
		damages := map[string][]byte{
			"emptied": nil, "null": []byte("null"), "empty object": []byte("{}"), "cut": sound.Value[:len(sound.Value)/2],
			"newer": regexp.MustCompile(`"format":\d+`).ReplaceAll(sound.Value, []byte(`"format":99`)),
		}
		if name == "format" {
			damages["newer"] = []byte("99")
		}
		for damage, value := range damages {
			if bytes.Equal(value, sound.Value) {
				continue // pages name no format: their head does
			}
			t.Run(name+" "+damage, func(t *testing.T) {
				want := map[string]any{}
				for what, read := range reads {
					want[what], err = read(t.Context(), s.Core)
					require.NoError(t, err)
				}
				_, err := kv.Put(&api.KVPair{Key: key, Value: value}, nil)
				require.NoError(t, err)
				defer func() {
					_, err := kv.Put(sound, nil)
					require.NoError(t, err)
				}()
				code := model.ErrDamaged
				if damage == "newer" {
					code = model.ErrNewerFormat
				}
				namesKey := func(err error) bool { return errors.Is(err, code) && strings.Contains(require.Message(err), key) }

				service, noticed := s.Open(), false
				for what, read := range reads {
					got, err := read(t.Context(), service)
					if noticed = noticed || namesKey(err); !namesKey(err) && (err != nil || !reflect.DeepEqual(got, want[what])) {
						t.Errorf("%s: got %.200v, %v", what, got, err)
					}
				}
				if !noticed {
					t.Error("no read noticed the damage")
				}
				if _, err := service.Claim(t.Context(), intruder); !namesKey(err) && !errors.Is(err, model.ErrHeld) {
					t.Errorf("asking for the held address: got %v", err)
				}
				if name != "format" {
					next := site.Claim(t, service, neighbour)
					require.NoError(t, service.Release(t.Context(), next.Held()))
				}
				if after, _, err := kv.Get(key, nil); err != nil || !bytes.Equal(after.Value, value) {
					t.Errorf("the damaged key was rewritten: %v", err)
				}
			})
		}
	}
}
