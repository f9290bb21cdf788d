package inputs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"terraform-provider-ipam/internal/model"
)

const (
	sampleStateFile = `{"version": 4, "lineage": "l", "resources": [
  {"mode": "managed", "type": "ipam_node_ip", "name": "n", "instances": [
    {"status": "tainted", "attributes": {"id": "lan:aaaaaaaaaaaaaaaa"}},
    {"deposed": "00000001", "attributes": {"id": "lan:bbbbbbbbbbbbbbbb"}}]},
  {"mode": "managed", "type": "ipam_pool", "name": "p", "instances": [{"attributes": {"id": "lan"}}]},
  {"mode": "managed", "type": "cloud_server", "name": "s", "instances": [{"attributes": {"id": 7}}]},
  {"module": "module.m", "mode": "managed", "type": "ipam_prefix", "name": "p", "instances": [{"attributes": {"id": "lan:cccccccccccccccc"}}]}]}`
	sampleShowJSON = `{"format_version": "1.0", "values": {"root_module": {
  "resources": [
    {"mode": "managed", "type": "ipam_vip", "name": "v", "tainted": true, "values": {"id": "lan:aaaaaaaaaaaaaaaa"}},
    {"mode": "managed", "type": "ipam_vip", "name": "v", "deposed_key": "00000001", "values": {"id": "lan:bbbbbbbbbbbbbbbb"}}],
  "child_modules": [{"child_modules": [{"resources": [{"mode": "managed", "type": "ipam_vip_set", "name": "s", "values": {"id": "lan:cccccccccccccccc"}}]}]}]}}}`
	sampleStateIDs = "[lan:aaaaaaaaaaaaaaaa lan:bbbbbbbbbbbbbbbb lan:cccccccccccccccc]"
)

func TestReadState(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleStateFile + "\r\n")
	for text, want := range map[string]string{
		sampleStateFile:                   sampleStateIDs,
		sampleShowJSON:                    sampleStateIDs,
		"\ufeff" + sampleShowJSON:         sampleStateIDs,
		utf16:                             sampleStateIDs,
		`{"version": 4, "resources": []}`: "[]",
		`{"format_version":"1.0"}`:        "[]",
	} {
		if ids, err := ReadState("s", strings.NewReader(text)); err != nil || fmt.Sprint(ids) != want {
			t.Errorf("%.60q: got %v, error %v", text, ids, err)
		}
	}
}

func TestReadStateRefusesAllElseByName(t *testing.T) {
	refused := map[string]string{
		"\n":              "empty",
		"\x1f\x8b\x08abc": "encrypted or compressed",
		`{"serial": 1, "encrypted_data": "eA==", "encryption_version": "v0"}`:      "it is encrypted",
		`{"version": "ENC[x]", "resources": [], "sops": {}}`:                       "it is encrypted",
		`{"format_version": "1.2", "planned_values": {}}`:                          "a plan",
		`{"version": 3, "backend": {"type": "consul"}}`:                            "which backend",
		`{"format_version": "1.0", "valid": true}`:                                 "neither",
		`{"format_version": "2.0", "values": {"root_module": {}}}`:                 "neither",
		`{"version": 5, "resources": []}`:                                          "neither",
		`{"version": 4}`:                                                           "neither",
		`{"version": 4, "resources": [{"type": "ipam_vip", "instances": "text"}]}`: "neither",
		"{}":                              "neither",
		"null":                            "neither",
		sampleStateFile + sampleStateFile: "not valid JSON",
		strings.Replace(sampleShowJSON, "lan:cccc", "lan:", 1): `ipam_vip_set "s" has no valid id`,
	}
	for _, sample := range []string{sampleStateFile, sampleShowJSON} {
		for end := 1; end < len(sample); end++ {
			refused[sample[:end]] = "truncated"
		}
	}
	for text, cause := range refused {
		ids, err := ReadState("prod.tfstate", strings.NewReader(text))
		if ids != nil || !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), "prod.tfstate") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80q: got %v, error %v; want %q", text, ids, err, cause)
		}
	}
}

// A state that is accepted is refused once its end is cut off.
func FuzzReadState(f *testing.F) {
	f.Add(sampleStateFile)
	f.Add(sampleShowJSON)
	f.Fuzz(func(t *testing.T, text string) {
		ids, err := ReadState("s", strings.NewReader(text))
		if err != nil {
			if ids != nil || !errors.Is(err, model.ErrInvalid) {
				t.Fatalf("got %v, error %v", ids, err)
			}
			return
		}
		if _, err := ReadState("s", strings.NewReader(text[:strings.LastIndex(text, "}")])); err == nil {
			t.Fatal("accepted without its last brace")
		}
	})
}
