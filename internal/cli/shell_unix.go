//go:build unix

package cli

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes a cancelled command take its whole pipeline with it, so that a loop
// does not pile up hung processes.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
