package ledger

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

const (
	samplePool = `"name":"lan","uid":"u","address_space":"default","ranges":["10.0.0.0/24","fd00::1-fd00::9"],"exclude":["10.0.0.7"],` +
		`"subnets":[{"cidr":"10.0.0.0/24","gateway":"10.0.0.1","dns_servers":["10.0.0.2"]}],"roles":["vip"],"reuse_delay":"1d"`
	sampleClaim = `"id":"lan:aaaaaaaaaaaaaaab","kind":"vip","owner":"a","labels":{"k":"v"},"ttl":"1h","addresses":["10.0.0.9/32","fd00::1/128"],` +
		`"made_by":"command","created_at":"2026-01-01T00:00:00Z","touched_at":"2026-01-01T00:00:00Z","revision":1,"expires_at":"2026-01-01T01:00:00Z"`
	// oddTime is one that package time reads, and refuses to write.
	oddTime = "2026-01-01T00:00:00+24:00"
)

// fuzzStored holds a decoder of stored values to two rules: a refusal names the key, and
// what it accepts can be written and read again with no change. rewrite decodes and encodes.
func fuzzStored(f *testing.F, key string, rewrite func(store.Entry) ([]byte, error), sound string, more ...string) {
	if _, err := rewrite(store.Entry{Key: key, Value: []byte(sound), Version: 1}); err != nil {
		f.Fatalf("the sound seed is refused: %v", err)
	}
	for _, seed := range append(more, sound, "", "null", "{}", `{"format":1}`, `{"format":3,"new":true}`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		written, err := rewrite(store.Entry{Key: key, Value: value, Version: 1})
		if err != nil {
			if (!errors.Is(err, model.ErrDamaged) && !errors.Is(err, model.ErrNewerFormat)) || !strings.Contains(err.Error(), key) {
				t.Fatalf("the refusal is unclear: %v", err)
			}
			return
		}
		if again, err := rewrite(store.Entry{Key: key, Value: written, Version: 1}); err != nil || !bytes.Equal(again, written) {
			t.Fatalf("%s reads back as %s, %v", written, again, err)
		}
	})
}

func FuzzStoredPool(f *testing.F) {
	fuzzStored(f, "ipam/pools/lan", func(e store.Entry) ([]byte, error) {
		pool, err := decodePool(e, "lan")
		if err != nil {
			return nil, err
		}
		return encodePool(&pool.Definition), nil
	}, `{"format":1,`+samplePool+`}`)
}

func FuzzStoredClaim(f *testing.F) {
	keys, sound := keyspace("ipam/").ledger("lan"), `{"format":1,`+sampleClaim+`}`
	fuzzStored(f, keys.claims()+"aaaaaaaaaaaaaaab", func(e store.Entry) ([]byte, error) {
		claim, err := keys.decodeClaim(e, "lan")
		if err != nil {
			return nil, err
		}
		return encodeClaim(claim), nil
	}, sound, strings.Replace(sound, "2026-01-01T00:00:00Z", oddTime, 1))
}

func FuzzStoredHead(f *testing.F) {
	fuzzStored(f, "ipam/ledgers/lan/head", func(e store.Entry) ([]byte, error) {
		h, err := decodeHead(e)
		return h.encode(), err
	}, string(head{Revision: 7, Claims: 3, Closed: closedForRepair}.encode()))
}

func FuzzStoredCatalog(f *testing.F) {
	fuzzStored(f, "ipam/catalog", func(e store.Entry) ([]byte, error) {
		record, err := decodeCatalogRecord(e)
		return record.encode(), err
	}, `{"format":1,"revision":4,"pools":2}`, `{"format":2,"revision":4,"pools":2,"later":[1]}`)
}

func FuzzReadBackup(f *testing.F) {
	sound := `{"ipam_export":1}
{"pool":{` + samplePool + `,"cursors":["10.0.0.9",""]}}
{"cooling":{"range":"10.0.0.8","freed_at":"2026-01-01T00:00:00Z"}}
{"claim":{` + sampleClaim + `}}
{"claim":{"id":"lan:aaaaaaaaaaaaaaac","kind":"prefix","owner":"a","addresses":["10.0.0.16/28"],"made_by":"terraform","touched_at":"2026-01-01T00:00:00Z"}}
{"end":{"pools":1,"claims":2}}`
	if _, err := ReadBackup(strings.NewReader(sound)); err != nil {
		f.Fatalf("the sound seed is refused: %v", err)
	}
	f.Add(sound)
	f.Add(strings.Replace(sound, "10.0.0.16/28", "10.0.0.8/29", 1))
	f.Fuzz(func(t *testing.T, text string) {
		backup, err := ReadBackup(strings.NewReader(text))
		if err != nil {
			if !errors.Is(err, model.ErrInvalid) && !errors.Is(err, model.ErrNewerFormat) {
				t.Fatalf("the refusal is unclear: %v", err)
			}
			return
		}
		for _, pool := range backup.pools {
			for i, claim := range pool.claims {
				encode(claim) // panics on what an import could not store
				for _, other := range pool.claims[:i] {
					requireApart(t, claim, other)
				}
			}
		}
	})
}

func requireApart(t *testing.T, a, b *model.Claim) {
	for _, block := range a.Blocks {
		for _, other := range b.Blocks {
			if block.Overlaps(other) {
				t.Fatalf("claims %s and %s were accepted with %s and %s", a.ID, b.ID, block, other)
			}
		}
	}
}
