// Command demo-web plays six weeks in the life of a small platform into a temporary store, and
// runs `ipam serve` on it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"terraform-provider-ipam/internal/testing/testenv"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:0", "the address and port; 0 takes a free one")
	flag.Parse()
	if err := run(*listen); err != nil {
		fmt.Fprintln(os.Stderr, "demo-web:", err)
		os.Exit(1)
	}
}

func run(listen string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	binary, err := testenv.BuildBinary()
	if err != nil {
		return err
	}
	removeCache, err := testenv.IsolateCache()
	if err != nil {
		return err
	}
	defer removeCache()
	dir, err := os.MkdirTemp("", "ipam-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Println("Playing six weeks of claims and releases into a temporary store.")
	file := filepath.Join(dir, "ipam.db")
	address, err := play(ctx, file)
	if err != nil {
		return err
	}
	fmt.Printf("Open this page, and search for prod-eu or \"%s tuesday\". Ctrl-C ends it.\n", address)
	serve := exec.CommandContext(ctx, binary, "serve", "--file", file, "--listen", listen)
	serve.Env, serve.Stdout, serve.Stderr = testenv.Environ(), os.Stdout, os.Stderr
	if err := serve.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}
