// Command ipam-controller is a Cluster API IPAM provider on the pools that Terraform defines.
// It is a binary of its own so that the provider links none of Kubernetes.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/controller"
	"terraform-provider-ipam/internal/model"
)

// version is set when a release is built.
var version = "dev"

// storeTimeout is shorter than the command's: a reconciler tries again by itself, and
// should say early that the store is away.
const storeTimeout = 15 * time.Second

func main() {
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", controller.Name, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	f, err := parseFlags(args)
	if err != nil {
		return err
	}
	if f.version {
		fmt.Println(controller.Name, version)
		return nil
	}
	// Nearly all of the heap is the cache of objects, which the default would let double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-f.verbosity)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	settings := connect.Settings{Via: model.MadeByController}
	if os.Getenv(connect.TimeoutVariable) == "" {
		settings.Timeout = storeTimeout
	}
	service, err := connect.Open(settings, hclog.New(&hclog.LoggerOptions{Name: "store", Level: hclog.Warn}))
	if err != nil {
		return err
	}
	defer service.Close()

	mgr, err := newManager(f)
	if err != nil {
		return err
	}
	ctx := signals.SetupSignalHandler()
	if err := controller.Setup(ctx, mgr, service, f.Options); err != nil {
		return err
	}
	logger.Info("Starting", "version", version, "store", service.Store())
	return mgr.Start(ctx)
}
