package testenv

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/consul/api"
)

// SaveSnapshot returns what `consul snapshot save` would write.
func (a *Agent) SaveSnapshot() ([]byte, error) {
	snapshot, _, err := a.client.Snapshot().Save(nil)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return io.ReadAll(snapshot)
}

// RestoreSnapshot takes the whole cluster back to a snapshot. The servers must be OnDisk.
func (a *Agent) RestoreSnapshot(snapshot []byte) error {
	if err := a.client.Snapshot().Restore(nil, bytes.NewReader(snapshot)); err != nil {
		return err
	}
	return a.WaitReady()
}

// Replace puts a new, empty cluster of one server at this one's address.
func (a *Agent) Replace() error {
	a.Kill()
	if err := errors.Join(os.RemoveAll(filepath.Join(a.dir, "data")), a.Restart()); err != nil {
		return err
	}
	return a.WaitReady()
}

// Federate joins two servers that were started InDatacenter.
func (a *Agent) Federate(other *Agent) error {
	return a.client.Agent().Join(loopback(other.wanPort()), true)
}

// NewToken returns the secret of a new token with the given policy rules.
func (a *Agent) NewToken(rules string) (string, error) {
	policy, _, err := a.client.ACL().PolicyCreate(&api.ACLPolicy{Name: rand.Text(), Rules: rules}, nil)
	if err != nil {
		return "", err
	}
	token, _, err := a.client.ACL().TokenCreate(&api.ACLToken{Policies: []*api.ACLTokenPolicyLink{{ID: policy.ID}}}, nil)
	if err != nil {
		return "", err
	}
	return token.SecretID, nil
}
