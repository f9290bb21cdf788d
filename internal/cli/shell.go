package cli

import (
	"context"
	"io"
	"os/exec"
	"time"
)

// shellCommand prepares a user's command, which fails if any stage of it does.
func shellCommand(ctx context.Context, command string, stdout, stderr io.Writer) *exec.Cmd {
	shell := "bash"
	if _, err := exec.LookPath(shell); err != nil {
		shell = "sh" // BusyBox has pipefail; a shell that lacks it fails, which is safe
	}
	cmd := exec.CommandContext(ctx, shell, "-e", "-o", "pipefail", "-c", command)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, time.Second
	stopWithChildren(cmd)
	return cmd
}
