package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/model"
)

const (
	defaultLiveTimeout = model.Duration(5 * time.Minute)

	errInventoryCommand model.Code = "Inventory command failed"
)

// liveSource is where an inventory of machines comes from: a file or a command.
type liveSource struct {
	path, command string
	timeout       model.Duration
}

// read takes a file's age from its time. A pipe has no age, and does not say whether its writer
// finished, so it serves for a preview only.
func (l *liveSource) read(ctx context.Context, stdin *os.File, willFree bool) (*inputs.Inventory, error) {
	return readInput(ctx, stdin, l.path, func(source string, file *os.File) (*inputs.Inventory, error) {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		if willFree && !info.Mode().IsRegular() {
			return nil, &model.Error{Code: model.ErrInvalid, Field: "live", Detail: "With --yes the inventory must be a file, and " + source +
				" is not: a pipe tells neither its age nor whether its writer failed halfway.\nGive the command that writes it as --live-command."}
		}
		inventory, err := inputs.ReadInventory(source, file)
		if err == nil && info.Mode().IsRegular() {
			inventory.SavedAt = info.ModTime()
		}
		return inventory, err
	})
}

// run accepts the command's output only if every stage of it succeeded.
func (l *liveSource) run(ctx context.Context, stderr io.Writer) (*inputs.Inventory, error) {
	limited, cancel := context.WithTimeout(ctx, time.Duration(l.timeout))
	defer cancel()
	output, input := io.Pipe()
	cmd := shellCommand(limited, l.command, input, stderr)
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Run()
		_ = input.Close()
	}()
	inventory, err := inputs.ReadInventory("the command's output", output)
	if err != nil {
		cancel()
		_ = output.Close()
	}
	switch runErr := <-ended; {
	case err != nil || runErr == nil:
		return inventory, err
	case ctx.Err() != nil:
		return nil, model.Errorf(model.ErrInterrupted, "Nothing was freed.")
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return nil, model.Errorf(errInventoryCommand, "It did not end within %s (--live-timeout). Nothing was freed.", l.timeout)
	default:
		return nil, model.Errorf(errInventoryCommand, "It ended with: %v. Its output may lack machines, so nothing was freed.", runErr)
	}
}
