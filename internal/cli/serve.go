package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/web"
)

const defaultListen = "127.0.0.1:8700"

type serveOptions struct {
	listen            string
	address           *net.TCPAddr
	access            web.Access
	certFile, keyFile string
}

func (a *app) serveCommand() *cobra.Command {
	o := serveOptions{listen: defaultListen}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a read-only web page, and metrics",
		Long: `Serve a read-only web page of the pools, claims and history, and /metrics for
Prometheus. It prints its URL, and runs until stopped.

To listen beyond loopback it needs a password in ` + web.PasswordVariable + `.`,
		Example: `  ipam serve
  ipam serve --listen :8700 --host ipam.example.com --tls-cert-file cert.pem --tls-key-file key.pem`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.prepare(); err != nil {
				return err
			}
			return a.withService(func(ctx context.Context, service *ipam.Service) error { return a.serve(ctx, service, &o) })(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&o.listen, "ADDRESS"), "listen", "the address and port; default "+defaultListen)
	flags.Var(commaList(&o.access.Hosts, "NAMES", verbatim), "host", "host names to answer to, beside localhost and its own address")
	flags.Var(text(&o.certFile, "FILE"), "tls-cert-file", "serve HTTPS with this certificate")
	flags.Var(text(&o.keyFile, "FILE"), "tls-key-file", "the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	complete(cmd, "tls-cert-file", completeFiles)
	complete(cmd, "tls-key-file", completeFiles)
	return cmd
}

func (o *serveOptions) prepare() (err error) {
	if o.address, err = net.ResolveTCPAddr("tcp", o.listen); err != nil {
		return fmt.Errorf("invalid --listen: %w; write it as in %s", err, defaultListen)
	}
	if host, _, _ := net.SplitHostPort(o.listen); host != "" && !o.address.IP.IsUnspecified() {
		o.access.Hosts = append(o.access.Hosts, host)
	}
	o.access.Password = os.Getenv(web.PasswordVariable)
	return o.access.CheckListen(o.address)
}

func (a *app) serve(ctx context.Context, service *ipam.Service, o *serveOptions) error {
	site := web.New(service)
	server := &http.Server{Handler: site.Handler(o.access), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	scheme, run := "http", server.Serve
	if o.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
		if err != nil {
			return err
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme, run = "https", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	listener, err := net.ListenTCP("tcp", o.address)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "%s://%s/\n", scheme, strings.Replace(listener.Addr().String(), "[::]", "localhost", 1))
	a.notef("Serving %s until stopped.", service.Store())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return run(listener) })
	site.Follow(ctx, a.troubleLog("The page shows what was last read."))
	_ = server.Close()
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
