package inputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/model"
)

const maxStateBytes = 256 << 20

var claimResourceTypes = []string{"ipam_node_ip", "ipam_vip", "ipam_vip_set", "ipam_prefix"}

// tfState is a state file, the output of `show -json`, or one of the files that get mistaken for them.
type tfState struct {
	Version   any          `json:"version"`
	Resources []tfResource `json:"resources"`

	FormatVersion string `json:"format_version"`
	Values        struct {
		Root *tfModule `json:"root_module"`
	} `json:"values"`

	EncryptedData present `json:"encrypted_data"`
	SOPS          present `json:"sops"`
	Backend       present `json:"backend"`
	PlannedValues present `json:"planned_values"`
}

type tfModule struct {
	Resources []tfResource `json:"resources"`
	Children  []tfModule   `json:"child_modules"`
}

// tfResource has Instances in a state file, and Values in `show -json`. Both forms list
// deposed and tainted objects beside the current ones.
type tfResource struct {
	Mode      string `json:"mode"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	Instances []struct {
		Attributes tfObject `json:"attributes"`
	} `json:"instances"`
	Values *tfObject `json:"values"`
}

// tfObject takes any id, since other providers' need not be text.
type tfObject struct {
	ID any `json:"id"`
}

// present records that a key is there, and keeps nothing of its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// ReadState returns the claims that a Terraform or OpenTofu state holds. It reads state files
// and `show -json`, and refuses all else: a file taken for an empty state would make orphans
// of live claims. source names the input in errors.
func ReadState(source string, r io.Reader) ([]model.ID, error) {
	text, err := readText(source, r, maxStateBytes)
	if err != nil {
		return nil, err
	}
	ids, err := parseState(bytes.TrimSpace(text))
	if err != nil {
		return nil, model.Invalid("", "Cannot use %s as a state: %v.", source, err).Advise(model.GiveState)
	}
	return ids, nil
}

func parseState(text []byte) ([]model.ID, error) {
	var state tfState
	err := json.Unmarshal(text, &state)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case len(text) == 0:
		return nil, errors.New("it is empty")
	case isSyntax && text[0] != '{':
		return nil, errors.New("it is not JSON, so it may be encrypted or compressed")
	case isSyntax && syntax.Offset >= int64(len(text)):
		return nil, errors.New("it is truncated")
	case isSyntax:
		return nil, fmt.Errorf("it is not valid JSON at byte %d: %w", syntax.Offset, err)
	case bool(state.EncryptedData || state.SOPS):
		return nil, errors.New("it is encrypted")
	case bool(state.PlannedValues):
		return nil, errors.New("it is a plan")
	case bool(state.Backend):
		return nil, errors.New("it only says which backend has the state")
	case err == nil && state.Version == 4.0 && state.Resources != nil:
		return tfModule{Resources: state.Resources}.claims()
	case err == nil && strings.HasPrefix(state.FormatVersion, "1.") && state.Values.Root != nil:
		return state.Values.Root.claims()
	case isEmptyShow(text):
		return nil, nil
	}
	return nil, errors.New("it is neither a state of version 4 nor `show -json` of format 1")
}

// isEmptyShow tells `show -json` of an empty state from the other outputs that have a format_version.
func isEmptyShow(text []byte) bool {
	var show struct {
		FormatVersion    string `json:"format_version"`
		TerraformVersion string `json:"terraform_version"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&show) == nil && strings.HasPrefix(show.FormatVersion, "1.")
}

func (m tfModule) claims() (ids []model.ID, err error) {
	for _, resource := range m.Resources {
		if resource.Mode == "data" || !slices.Contains(claimResourceTypes, resource.Type) {
			continue
		}
		var objects []tfObject
		if resource.Values != nil {
			objects = append(objects, *resource.Values)
		}
		for _, instance := range resource.Instances {
			objects = append(objects, instance.Attributes)
		}
		for _, object := range objects {
			text, _ := object.ID.(string)
			id, err := model.ParseID(text)
			if err != nil {
				return nil, fmt.Errorf("its %s %.100q has no valid id", resource.Type, resource.Name)
			}
			ids = append(ids, id)
		}
	}
	for _, child := range m.Children {
		more, err := child.claims()
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
	}
	return ids, nil
}
