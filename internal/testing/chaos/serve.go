package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// clientVariable holds the address of Consul in a process that a run started.
const clientVariable = "CHAOS_CLIENT_OF"

// ServeIfClient does not return in a client process, which is the calling program started again.
func ServeIfClient() {
	address := os.Getenv(clientVariable)
	if address == "" {
		return
	}
	if err := serve(address, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(address string, in io.Reader, out io.Writer) error {
	service, err := openService(address)
	if err != nil {
		return err
	}
	defer service.Close()
	// A service gives up quickly on a store that has never answered, which is not under test here.
	for err = model.ErrUnavailable; errors.Is(err, model.ErrUnavailable); {
		_, err = service.Pool(context.Background(), poolEast)
	}
	var writing sync.Mutex
	calls, replies := json.NewDecoder(in), json.NewEncoder(out)
	answer := func(r reply) {
		writing.Lock()
		defer writing.Unlock()
		if err := replies.Encode(r); err != nil {
			panic(err)
		}
	}
	for {
		interruption, err := serveUntilInterrupted(service, calls, answer)
		if err != nil {
			return err
		}
		answer(reply{Number: interruption.Number})
	}
}

func serveUntilInterrupted(service *ipam.Service, calls *json.Decoder, answer func(reply)) (call, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		var c call
		if err := calls.Decode(&c); err != nil || c.Verb == verbInterrupt {
			return c, err
		}
		go func() { answer(c.perform(ctx, service)) }()
	}
}
