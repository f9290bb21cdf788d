package chaos

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// client is a fault proxy and the process that lives behind it at the moment.
type client struct {
	proxy *testenv.Proxy
	// usualHook is the proxy's hook between faults.
	usualHook testenv.Hook
	env       []string
	life      atomic.Pointer[life]
}

// life is one client process.
type life struct {
	process *testenv.Process
	killed  atomic.Bool
	// ended is closed after the last reply.
	ended chan struct{}

	mutex   sync.Mutex
	calls   *json.Encoder
	sent    int
	waiting sync.Map // call number → chan reply
}

func startClient(server string, hook testenv.Hook, env []string) (*client, error) {
	proxy, err := testenv.StartProxy(server)
	if err != nil {
		return nil, err
	}
	proxy.SetHook(hook)
	c := &client{proxy: proxy, usualHook: hook, env: slices.Clone(env)}
	if err := c.moveToNewMachine(); err != nil {
		proxy.Close()
		return nil, err
	}
	return c, nil
}

// moveToNewMachine is replace with an empty cache folder.
func (c *client) moveToNewMachine() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	c.env = append(c.env, testenv.CacheEnv(filepath.Join(cache, rand.Text()))...)
	return c.replace()
}

// replace starts a new process, and kills the one before it.
func (c *client) replace() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	cmd := exec.Command(self)
	cmd.Env, cmd.Stdout = append(testenv.Environ(c.env...), clientVariable+"="+c.proxy.Address), stdout
	stdin, pipeErr := cmd.StdinPipe()
	process, err := testenv.StartProcess(cmd)
	if err := errors.Join(pipeErr, err); err != nil {
		return errors.Join(err, replies.Close())
	}
	next := &life{process: process, calls: json.NewEncoder(stdin), ended: make(chan struct{})}
	go next.listen(replies)
	if before := c.life.Swap(next); before != nil {
		before.kill()
	}
	return nil
}

// interrupt returns once every call under way is cancelled.
func (c *client) interrupt() { c.life.Load().ask(call{Verb: verbInterrupt}) }

func (c *client) close() {
	c.life.Load().kill()
	c.proxy.Close()
}

func (l *life) kill() {
	l.killed.Store(true)
	l.process.Close()
}

func (l *life) listen(from io.ReadCloser) {
	defer close(l.ended)
	defer from.Close()
	for replies := json.NewDecoder(from); ; {
		var r reply
		if replies.Decode(&r) != nil {
			return
		}
		waiter, _ := l.waiting.LoadAndDelete(r.Number)
		waiter.(chan reply) <- r
	}
}

func (l *life) ask(c call) reply {
	answer := make(chan reply)
	l.mutex.Lock()
	l.sent++
	c.Number = l.sent
	l.waiting.Store(c.Number, answer)
	_ = l.calls.Encode(c) // fails only when the process has ended
	l.mutex.Unlock()
	select {
	case r := <-answer:
		return r
	case <-l.ended:
	}
	if l.killed.Load() {
		return reply{result: result{Code: codeKilled}}
	}
	return reply{result: result{Code: model.Code("Client crashed"), Detail: l.process.Stderr()}}
}
