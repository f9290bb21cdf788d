// Package connect turns arguments and the environment into a service on one store, by the
// same rules for the provider and the command.
package connect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
	"terraform-provider-ipam/internal/store/bolt"
	"terraform-provider-ipam/internal/store/consul"
)

// The variables that stand in for settings which are not given.
const (
	FileVariable      = "IPAM_FILE"
	KeyPrefixVariable = "IPAM_KEY_PREFIX"
	TimeoutVariable   = "IPAM_TIMEOUT"
	ActorVariable     = "IPAM_ACTOR"
	WitnessesVariable = "IPAM_WITNESSES"
)

// Consul holds the settings for a Consul store.
type Consul = consul.Config

// Settings are what the user gave as arguments or flags. They beat the environment.
type Settings struct {
	// Consul is nil when no Consul setting was given.
	Consul    *Consul
	File      string
	KeyPrefix string
	Timeout   time.Duration
	// Via is the face that the history names. The default is the command.
	Via model.Maker
	// Clock is this machine's. The default is time.Now.
	Clock func() time.Time
}

// Check refuses settings that name two stores.
func (s Settings) Check() error {
	if s.Consul != nil && s.File != "" {
		return errors.New("both Consul and a file are given as the store: keep the one that holds your pools")
	}
	return nil
}

// ParseTimeout reads a duration above zero.
func ParseTimeout(text string) (time.Duration, error) {
	timeout, err := model.ParseDuration(text)
	if err != nil || timeout == 0 {
		return 0, fmt.Errorf("%.100q is not a timeout: write a duration above zero, such as 90s or 5m", text)
	}
	return time.Duration(timeout), nil
}

// Open returns the service that the settings name. It does not contact the store.
func Open(s Settings, log hclog.Logger) (*ipam.Service, error) {
	options := ipam.Options{KeyPrefix: cmp.Or(s.KeyPrefix, os.Getenv(KeyPrefixVariable)), Timeout: s.Timeout, Log: log, Via: s.Via}
	if text := os.Getenv(TimeoutVariable); s.Timeout == 0 && text != "" {
		var err error
		if options.Timeout, err = ParseTimeout(text); err != nil {
			return nil, fmt.Errorf("%s: %w", TimeoutVariable, err)
		}
	}
	switch text := os.Getenv(WitnessesVariable); strings.ToLower(strings.TrimSpace(text)) {
	case "", "on":
	case "off":
		options.NoWitnesses = true
	default:
		return nil, fmt.Errorf("%s is %.100q: set it to on or off", WitnessesVariable, text)
	}
	if s.Clock == nil {
		s.Clock = machineClock
	}
	options.Actor, options.Clock = actor(), s.Clock
	if err := cmp.Or(s.Check(), model.CheckText(ActorVariable, options.Actor)); err != nil {
		return nil, err
	}
	backend, err := s.store(log)
	if err != nil {
		return nil, err
	}
	return ipam.New(backend, options)
}

// store never guesses between two stores: the wrong one would hand out duplicates.
func (s Settings) store(log hclog.Logger) (store.Store, error) {
	file := os.Getenv(FileVariable)
	switch {
	case s.Consul != nil:
		return consul.Open(*s.Consul, log)
	case s.File != "":
		return s.openFile(s.File)
	case file == "":
		return consul.Open(Consul{}, log)
	case os.Getenv(api.HTTPAddrEnvName) != "":
		return nil, fmt.Errorf("both %s and %s are set: unset one, or name the store in an argument", FileVariable, api.HTTPAddrEnvName)
	}
	return s.openFile(file)
}

func (s Settings) openFile(path string) (store.Store, error) {
	if strings.HasPrefix(path, "~") {
		return nil, fmt.Errorf("the file %q starts with ~, which only a shell expands: give the full path, or use pathexpand()", path)
	}
	file, err := bolt.Open(path)
	if err != nil {
		return nil, err
	}
	file.Clock = s.Clock
	return file, nil
}

// actor is who this process says it is.
func actor() string {
	if named := strings.TrimSpace(os.Getenv(ActorVariable)); named != "" {
		return named
	}
	name := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}
