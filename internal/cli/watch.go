package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/mirror"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/render"
	"terraform-provider-ipam/internal/report"
)

const (
	defaultExecTimeout = model.Duration(time.Minute)
	// retryPause is how soon a file or a command that failed is tried again.
	retryPause = 2 * time.Second

	errWouldEmpty model.Code = "Output would be emptied"
	errExec       model.Code = "Command failed"
)

type watchOptions struct {
	filter            model.Filter
	template, command string
	file              render.File
	execTimeout       model.Duration
	once              bool
}

func (a *app) watchCommand() *cobra.Command {
	o := watchOptions{execTimeout: defaultExecTimeout}
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Follow claims, and keep a file of them up to date",
		Long: `Print the matching claims as one JSON array a line, at the start and after each
change. With --template it writes a file instead, and can run a command after that.

Expired and retained claims are left out. While the store is away or a pool is
recovering, the last output stands.`,
		Example: `  ipam watch --owner prod-eu --kind node
  ipam watch --owner prod-eu --template members.cfg.tmpl --output members.cfg --exec ./reload.sh
  ipam watch --pool lan --template hosts.tmpl --output lan.hosts --once`,
		Args: noArguments,
		PreRunE: func(*cobra.Command, []string) error {
			if o.template == "" && (o.command != "" || o.file.AllowEmpty) {
				return errors.New("--exec and --allow-empty need --template and --output")
			}
			return nil
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			emit, err := a.emitter(&o)
			if err != nil {
				return err
			}
			m := &mirror.Mirror{Service: service, Filter: o.filter}
			if o.once {
				_, err := emitLive(ctx, m.Read(ctx), service.Now(), emit)
				return err
			}
			return a.watch(ctx, m, emit)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	a.filterFlags(cmd, &o.filter)
	flags.Var(text(&o.template, "FILE"), "template", "a Go template of the claims")
	flags.Var(text(&o.file.Path, "FILE"), "output", "the file to write from it")
	flags.Var(text(&o.command, "COMMAND"), "exec", "a shell command to run after the file has changed")
	flags.Var(period(&o.execTimeout), "exec-timeout", "how long that command may take; default 1m")
	flags.BoolVar(&o.file.AllowEmpty, "allow-empty", false, "replace the file even when no claim is left")
	flags.BoolVar(&o.once, "once", false, "do it once, and exit")
	cmd.MarkFlagsRequiredTogether("template", "output")
	complete(cmd, "template", completeFiles)
	complete(cmd, "output", completeFiles)
	return cmd
}

// emitter hands on the claims, unless they are what it handed on last.
type emitter func(ctx context.Context, claims []model.Claim, now time.Time) error

func (a *app) emitter(o *watchOptions) (_ emitter, err error) {
	if o.template == "" {
		return a.linePrinter(), nil
	}
	if o.file.Template, err = render.ReadTemplate(o.template); err != nil {
		return nil, err
	}
	if o.command != "" {
		o.file.Reload = func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, time.Duration(o.execTimeout))
			defer cancel()
			if err := shellCommand(ctx, o.command, a.stderr, a.stderr).Run(); err != nil {
				return model.Errorf(errExec, "%s was written, but the command of --exec ended with: %v.", o.file.Path, cmp.Or(ctx.Err(), err))
			}
			return nil
		}
	}
	return func(ctx context.Context, claims []model.Claim, now time.Time) error {
		written, err := o.file.Update(ctx, claims)
		if written {
			a.notef("%s wrote %s with %s.", report.Timestamp(now), o.file.Path, report.Plural(len(claims), "claim"))
		}
		if errors.Is(err, render.ErrWouldEmpty) {
			return model.Errorf(errWouldEmpty, "There is nothing to list, so %s stays as it is.\nCheck the filters and the store. If all are really gone, add --allow-empty.", o.file.Path)
		}
		return err
	}, nil
}

func (a *app) linePrinter() emitter {
	var last []byte
	return func(_ context.Context, claims []model.Claim, now time.Time) error {
		shapes := make([]report.Claim, len(claims))
		for i := range claims {
			shapes[i] = report.NewClaim(&claims[i], now)
		}
		line, err := json.Marshal(shapes)
		if err != nil || bytes.Equal(line, last) {
			return err
		}
		last = line
		fmt.Fprintf(a.out, "%s\n", line)
		return a.out.Flush()
	}
}

// emitLive emits the claims that are in use, if the snapshot has them all. It returns when the next lease ends.
func emitLive(ctx context.Context, snapshot *mirror.Snapshot, now time.Time, emit emitter) (nextExpiry time.Time, err error) {
	if err := snapshot.CheckWhole(); err != nil {
		return time.Time{}, err
	}
	claims, nextExpiry := snapshot.InUse(now)
	return nextExpiry, emit(ctx, claims, now)
}

// watch outlasts every failure but one that shows at once and cannot pass: a wrong filter or pool.
func (a *app) watch(ctx context.Context, m *mirror.Mirror, emit emitter) error {
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	latest := make(chan *mirror.Snapshot, 1)
	following.Go(func() {
		m.Follow(ctx, func(s *mirror.Snapshot) {
			select {
			case <-latest:
			default:
			}
			latest <- s
		})
	})
	var (
		snapshot *mirror.Snapshot
		alarm    <-chan time.Time
		log      = a.troubleLog("What was last read stands until that is mended.")
	)
	for {
		select {
		case snapshot = <-latest:
		case <-alarm:
		case <-ctx.Done():
			return nil
		}
		if snapshot.ReadAt.IsZero() && slices.ContainsFunc([]error{model.ErrInvalid, model.ErrLimit, model.ErrPoolNotFound}, func(code error) bool { return errors.Is(snapshot.Err, code) }) {
			return snapshot.Err
		}
		now := m.Service.Now()
		nextExpiry, err := emitLive(ctx, snapshot, now, emit)
		if ctx.Err() == nil {
			log(cmp.Or(err, snapshot.Unreadable.OrNil()))
		}
		if alarm = nil; err != nil {
			alarm = time.After(retryPause)
		} else if !nextExpiry.IsZero() {
			alarm = time.After(nextExpiry.Sub(now) + time.Second)
		}
	}
}

// troubleLog returns a function that is told how each round ended, and says only what is new.
func (a *app) troubleLog(meanwhile string) func(error) {
	var last string
	return func(err error) {
		switch {
		case err == nil && last != "":
			last = ""
			a.notef("%s all is well again.", report.Timestamp(time.Now()))
		case err != nil && headline(err) != last:
			last = headline(err)
			a.printError(err)
			a.notef("%s", meanwhile)
		}
	}
}

func headline(err error) string {
	if typed, ok := errors.AsType[*model.Error](err); ok {
		return string(typed.Code)
	}
	return err.Error()
}
